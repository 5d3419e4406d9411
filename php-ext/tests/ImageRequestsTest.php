<?php

declare(strict_types=1);

namespace Larder\Tests;

use Larder\Tests\Support\FpmTestCase;
use Larder\Tests\Support\Images;
use Larder\Tests\Support\Process;
use Larder\Tests\Support\Snippet;

/** PHP neither writes to an image nor keeps a pointer into one, over several requests of one process. */
final class ImageRequestsTest extends FpmTestCase
{
    private const REQUESTS = 3;
    private const PLACES = ['shutdown function', 'static', 'destructor', 'output handler', 'session', 'stream wrapper'];
    private const OPCACHE = ['opcache.enable' => 1, 'opcache.enable_cli' => 1, 'opcache.file_update_protection' => 0];

    public static function engines(): array
    {
        $jit = ['opcache.jit_buffer_size' => '32M', 'opcache.jit_hot_loop' => 2, 'opcache.jit_hot_func' => 2];

        return [
            'no OPcache' => [['opcache.enable' => 0]],
            'OPcache' => [['opcache.jit' => 'disable'] + self::OPCACHE],
            'tracing JIT' => [['opcache.jit' => 'tracing'] + $jit + self::OPCACHE],
            'function JIT' => [['opcache.jit' => 'function'] + $jit + self::OPCACHE],
        ];
    }

    /** @dataProvider engines */
    public function testOperationsGiveWhatTheyGiveOnOrdinaryValues(array $engine): void
    {
        $code = 'reply(function_exists("opcache_get_status") ? opcache_get_status(false) : false);';
        $replies = $this->repeat($code . Images::fixture('operations'), $engine + Images::STRICT);
        self::assertCount(2 * self::REQUESTS, $replies);
        foreach (array_chunk($replies, 2) as [$status, [$tried, $wrong]]) {
            self::assertSame((bool) $engine['opcache.enable'], $status['opcache_enabled'] ?? false);
            self::assertSame(isset($engine['opcache.jit_buffer_size']), $status['jit']['on'] ?? false);
            self::assertGreaterThan(180, $tried);
            self::assertSame([], $wrong);
        }
    }

    public function testOperationsInAWorkerOfPhpFpm(): void
    {
        $fpm = $this->fpm(['web' => []], Images::STRICT);
        for ($request = 0; $request < self::REQUESTS; ++$request) {
            self::assertSame([], $fpm->evaluate('web', Images::code(Images::fixture('operations')))[1]);
        }
    }

    /** @dataProvider engines */
    public function testAnImageIsIntactUntilTheLastCodeHasRun(array $engine): void
    {
        $this->repeat(Images::fixture('shutdown'), $engine + Images::STRICT);
        self::assertSame(self::places(), file("{$this->stores->path}/places", FILE_IGNORE_NEW_LINES));
    }

    public function testAWorkerOfPhpFpmUnmapsItsImagesAfterTheLastCodeHasRun(): void
    {
        $fpm = $this->fpm(['web' => []], Images::STRICT);
        $mappings = 'return preg_match_all("~^[23]\w{11}-~m", file_get_contents("/proc/self/maps"));';
        for ($request = 0; $request < self::REQUESTS; ++$request) {
            self::assertGreaterThan(0, $fpm->evaluate('web', Images::code(Images::fixture('shutdown') . $mappings)));
            self::assertSame(0, $fpm->evaluate('web', $mappings));
        }
        self::assertSame(self::places(), file("{$fpm->folder->path}/places", FILE_IGNORE_NEW_LINES));
    }

    public function testEachRequestGetsANewBudgetEvenAfterAFatalError(): void
    {
        $fpm = $this->fpm(['web' => []], ['larder.size' => '96M', 'memory_limit' => '16M']);
        $code = 'echo strlen(image("key", random_bytes(1_500_000))); str_repeat("x", 20 << 20);';
        for ($request = 0; $request < 12; ++$request) {
            $body = $fpm->begin('web', Images::code($code))->body();
            self::assertMatchesRegularExpression('/^1500000.*memory/s', $body);
        }
    }

    /** OPcache adds a count to a path that it has not seen before, even if the string is interned. */
    public function testAClassMapOfUnresolvedPathsCanBeIncludedFrom(): void
    {
        $code = <<<'PHP'
            file_put_contents(__DIR__ . '/class.php', '<?php return "included";');
            $map = image('map', ['file' => __DIR__ . str_repeat('/.', random_int(1, 500)) . '/class.php', rows(300)]);
            return [require $map['file'], apcu_fetch('map') === $map];
            PHP;
        self::assertSame(array_fill(0, self::REQUESTS, ['included', true]), $this->repeat($code, self::OPCACHE));
    }

    public function testAPreloadScriptGetsOrdinaryValues(): void
    {
        $preload = $this->stores->write('preload.php', '<?php ' . Images::code(<<<'PHP'
            define('OUTCOME', (function () {
                try {
                    return image('key', rows(300));
                } catch (LogicException) {
                    return 'no image';
                }
            })());
            file_put_contents(__DIR__ . '/outcome', serialize(OUTCOME));
            PHP));
        $settings = ['opcache.preload' => $preload, 'opcache.preload_user' => posix_getpwuid(posix_geteuid())['name']];
        $code = 'apcu_store("key", range(1, 5000)); return array_sum(image("key"));';
        $settings = $this->withOpcache($settings + self::OPCACHE + Images::STRICT);
        self::assertSame(12_502_500, $this->evaluate($code, $settings));
        self::assertSame('no image', unserialize(file_get_contents("{$this->stores->path}/outcome")));
    }

    private static function places(): array
    {
        return array_merge(...array_fill(0, self::REQUESTS, self::PLACES));
    }

    /** The replies of a script that one process runs as several requests. */
    private function repeat(string $code, array $settings): array
    {
        $script = $this->stores->write('script.php', '<?php ' . Snippet::program(Images::code($code)));
        $options = Process::options($this->settings($this->withOpcache($settings + ['output_buffering' => 4096])));
        $output = "{$this->stores->path}/output";
        $command = [PHP_BINARY, '-n', ...$options, '--repeat', (string) self::REQUESTS, $script];
        $process = new Process(['sh', '-c', 'exec "$@" >"$0"', $output, ...$command]);
        self::assertSame([0, ''], [$process->wait(), $process->errors()]);

        return array_map(Snippet::decode(...), array_values(preg_grep('/^reply /', file($output))));
    }

    private function withOpcache(array $settings): array
    {
        if (!$settings['opcache.enable'] || PHP_VERSION_ID >= 80500) {
            return $settings;
        }
        // conda-forge pads the folder's name with NULs.
        $library = rtrim(PHP_EXTENSION_DIR) . '/opcache.so';

        return is_file($library)
            ? $settings + ['zend_extension' => $library]
            : self::markTestSkipped('This PHP was built without OPcache.');
    }
}

<?php

declare(strict_types=1);

namespace Larder\Tests\Support;

use Larder\Store;

/** Gives each test an empty cache, a folder for named stores, and child processes that end with it. */
abstract class TestCase extends \PHPUnit\Framework\TestCase
{
    /** Settings under which children share the store that `shared()` opens. */
    protected const SHARED = ['larder.store' => 'shared'];

    /** Longer than any test's patience, so that a lease left behind fails the test rather than running out. */
    protected const LONG_WAITS = ['larder.wait' => '600s', 'larder.timeout' => '30s'];

    protected Folder $stores;

    /** @var list<Process> */
    private array $children = [];

    protected function setUp(): void
    {
        $this->stores = new Folder();
        apcu_clear_cache();
    }

    protected function tearDown(): void
    {
        foreach ($this->children as $child) {
            $child->kill();
        }
        $this->children = [];
        $this->stores->remove();
    }

    protected function shared(array $options = []): Store
    {
        return Store::open('shared', $options + ['directory' => $this->stores->path, 'timeout' => '30s']);
    }

    /** The php.ini of a child. A null in `$settings` removes the setting. */
    protected function settings(array $settings): array
    {
        $defaults = [
            'extension' => getenv('LARDER_SO'),
            'apc.enable_cli' => 1,
            'larder.directory' => $this->stores->path,
            'error_reporting' => E_ALL,
            'display_errors' => 'stderr',
            'log_errors' => 0,
        ];

        return array_filter($settings + $defaults + self::LONG_WAITS, static fn ($value) => $value !== null);
    }

    /** Runs a Snippet in a new PHP. `$launcher` goes before the `php` command, and `$options` after it. */
    protected function start(string $code, array $settings = [], array $launcher = [], array $options = []): Process
    {
        $php = [PHP_BINARY, '-n', ...$options, ...Process::options($this->settings($settings))];

        return $this->children[] = new Process([...$launcher, ...$php, '-r', Snippet::program($code)]);
    }

    protected function evaluate(string $code, array $settings = [], array $launcher = [], array $options = []): mixed
    {
        return $this->start($code, $settings, $launcher, $options)->result();
    }

    /** Starts the children, and lets them all go at once. Each finds its number in `$id`. */
    protected function race(int $count, string $code, array $settings = []): array
    {
        $racers = array_map(fn ($id) => $this->start("\$id = $id; pause(); $code", $settings), range(0, $count - 1));
        array_map(static fn ($racer) => $racer->read(), $racers);
        array_map(static fn ($racer) => $racer->resume(), $racers);

        return $racers;
    }

    protected static function results(array $children): array
    {
        return array_map(static fn ($child) => $child->result(), $children);
    }

    protected static function assertThrows(string $class, string $inMessage, callable $call): void
    {
        try {
            $call();
        } catch (\Throwable $error) {
            self::assertInstanceOf($class, $error, $error->getMessage());
            self::assertStringContainsString($inMessage, $error->getMessage());

            return;
        }
        self::fail("No $class was thrown.");
    }

    protected static function needRoot(string $purpose): void
    {
        if (posix_geteuid() !== 0) {
            self::markTestSkipped("Needs root, $purpose.");
        }
    }

    protected static function needNamespaces(): void
    {
        if ((new Process(['unshare', '--mount', '--pid', '--fork', 'true']))->wait() !== 0) {
            self::markTestSkipped('Needs root, and the right to create namespaces.');
        }
    }

    /** The real APCu for this PHP. */
    protected static function needApcu(): string
    {
        $path = getenv('APCU_SO') ?: PHP_EXTENSION_DIR . '/apcu.so';

        return is_file($path) ? $path : self::markTestSkipped('APCu is not installed for this PHP.');
    }
}

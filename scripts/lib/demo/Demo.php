<?php

declare(strict_types=1);

namespace Larder\Demo;

use Larder\Tests\Support\FastCgiRequest;
use Larder\Tests\Support\Folder;
use Larder\Tests\Support\Fpm;
use Larder\Tests\Support\Process;

final class Demo
{
    private const WORKERS = 4;
    private const CLIENTS = 8;
    private const LOAD_SECONDS = 2;
    private const PRIMES = 'three million: 216816 ';

    /** @var array<string, string> */
    private readonly array $settings;
    private readonly Fpm $fpm;

    public function __construct(string $extension, private readonly string $examples)
    {
        $stores = new Folder('/dev/shm');
        $this->settings = ['extension' => $extension, 'larder.store' => 'demo', 'larder.directory' => $stores->path];
        // The pool runs as whoever runs the demo, since a store belongs to one user.
        $pool = ['pm.max_children' => self::WORKERS] + (posix_geteuid() === 0 ? ['user' => 0, 'group' => 0] : []);
        $this->fpm = new Fpm($this->settings, ['www' => $pool]);

        register_shutdown_function(function () use ($stores): void {
            $this->fpm->stop();
            $stores->remove();
        });
        pcntl_async_signals(true);
        foreach ([SIGINT, SIGTERM, SIGHUP] as $signal) {
            pcntl_signal($signal, static fn () => exit(130));
        }
    }

    public function run(): void
    {
        self::heading('1. PHP-FPM is running ' . self::WORKERS . ' workers, with Larder in place of APCu');
        self::show(implode("\n", array_map(
            static fn (string $name, string $value): string => "$name = $value",
            array_keys($this->settings),
            $this->settings,
        )));

        self::heading('2. A page caches through apcu_entry, apcu_inc and apcu_store (examples/apcu/index.php)');
        $this->visit('(computed');
        $this->visit('(from the cache');

        self::heading('3. A separate php process reads and changes the same store');
        $this->commandLine('echo apcu_fetch("visits"), " visits so far\n";', '2 visits');
        $this->commandLine('apcu_store("notice", "Hello from the command line!");');
        $this->visit('Hello from the command line!');

        self::heading('4. A worker is killed with SIGKILL, while ' . self::CLIENTS . ' clients load the page');
        $this->killUnderLoad();
        $this->visit('(from the cache');
        $this->commandLine('echo count(Larder\Store::default()->verify()), " problems\n";', '0 problems');

        self::heading('5. Another page searches, sorts and counts 50,000 places (examples/places)');
        $this->searchPlaces('');
        $this->searchPlaces('q=mario&kind=Pizzeria&rate=4');
    }

    private function searchPlaces(string $query): void
    {
        echo "\n   GET /places/?$query\n";
        $html = (string) $this->fpm->request('www', "$this->examples/places/index.php", $query)->body();
        $found = [];
        preg_match_all('~<p id="summary">.*?</p>|<tr class="place">.*?</tr>~s', $html, $found);
        $lines = array_map(
            static fn (string $part): string => (string) preg_replace('/\s*\n\s*/', '  ', trim(strip_tags($part))),
            array_slice($found[0], 0, 4),
        );
        self::show(html_entity_decode(implode("\n", $lines)) ?: $html, ' places found in ');
    }

    private function visit(string $expected): void
    {
        echo "\n   GET /index.php\n";
        self::show((string) $this->request()->body(), $expected);
    }

    private function commandLine(string $code, string $expected = ''): void
    {
        echo "\n   \$ php -r '$code'\n";
        $command = array_map('escapeshellarg', [PHP_BINARY, '-n', ...Process::options($this->settings), '-r', $code]);
        self::show((string) shell_exec(implode(' ', $command)), $expected);
    }

    private function killUnderLoad(): void
    {
        $start = microtime(true);
        $waits = [];
        $lost = 0;
        $victim = null;
        $pending = array_map(fn (): array => [$this->request(), microtime(true)], range(1, self::CLIENTS));
        while (($next = array_shift($pending)) !== null) {
            [$request, $sent] = $next;
            $body = $request->body();
            $now = microtime(true);
            if ($now < $start + self::LOAD_SECONDS) {
                $pending[] = [$this->request(), $now];
            }
            if ($body === null) {
                ++$lost;
                continue;
            }
            self::check($body, self::PRIMES . '(from the cache');
            $waits[] = ($now - $sent) * 1000;
            if ($victim === null && $now > $start + self::LOAD_SECONDS / 2) {
                $victim = (int) explode('worker ', $body)[1];
                posix_kill($victim, SIGKILL);
            }
        }

        sort($waits);
        self::show(sprintf(
            "Worker %d was killed half way through.\n%s requests were answered from the cache: "
                . "the median took %.2f ms, and the slowest %.2f ms.\n"
                . "Requests that stalled for a second: %d. Requests that died with the worker: %d.",
            (int) $victim,
            number_format(count($waits)),
            $waits[intdiv(count($waits), 2)],
            $waits[count($waits) - 1],
            count(array_filter($waits, static fn (float $wait): bool => $wait >= 1000)),
            $lost,
        ));
        if ($lost > 1) {
            throw new \UnexpectedValueException("More requests died than the one worker had. {$this->fpm->log()}");
        }
    }

    private function request(): FastCgiRequest
    {
        return $this->fpm->request('www', "$this->examples/apcu/index.php");
    }

    private static function heading(string $text): void
    {
        echo stream_isatty(STDOUT) ? "\n\e[1m$text\e[0m\n" : "\n$text\n";
    }

    private static function show(string $text, string $expected = ''): void
    {
        foreach (array_filter(explode("\n", $text)) as $line) {
            echo "     $line\n";
        }
        self::check($text, $expected);
    }

    private static function check(string $text, string $expected): void
    {
        if (!str_contains($text, $expected)) {
            throw new \UnexpectedValueException("Expected \"$expected\", but got: $text");
        }
    }
}

<?php

declare(strict_types=1);

namespace Larder\Bench\Images;

use Larder\Bench\Side;
use Larder\Bench\Values;
use Larder\Report\Samples;

/** Reads as a web application makes them: once in each request to a real PHP-FPM. Each method gives a report's row. */
final class Requests
{
    private const ROUND_MS = 15;
    private const WORKERS = 16;

    public function __construct(private readonly string $larderLibrary, private readonly string $apcuLibrary)
    {
    }

    /**
     * The script times its one fetch. That includes all that an extension does on its first call.
     *
     * @param list<mixed>|string $value
     * @return array<string, mixed>
     */
    public function fetch(array|string $value, ?float $target): array
    {
        [$measure, $size] = is_array($value) ? ['count', count($value)] : ['strlen', strlen($value)];
        $code =  <<<PHP
            hrtime(true);
            \$start = hrtime(true);
            \$value = apcu_fetch('key');
            \$time = hrtime(true) - \$start;
            echo $measure(\$value) === $size ? \$time : 'a wrong value';
            PHP;
        [$larder, $peer] = $this->race($value, $code, static function (Server $server, string $script, int $end) {
            for ($times = [$server->number($script)]; hrtime(true) < $end;) {
                $times[] = $server->number($script);
            }

            return 1e9 / (new Samples($times))->median;
        });

        return self::row('ns', $larder->nanoseconds(), $peer->nanoseconds(), $peer->label) + ['target' => $target];
    }

    /** @return array<string, mixed> */
    public function wholeRequest(): array
    {
        $rows = Values::rows(10_000);
        $code = 'foreach (array_slice(apcu_fetch("key"), 5000, 10) as $row) echo "<li>$row[title]</li>";';
        $page = '<li>' . implode('</li><li>', array_column(array_slice($rows, 5000, 10), 'title')) . '</li>';
        $rate = static function (Server $server, string $script, int $end) use ($page): float {
            for ($requests = 0, $start = $now = (int) hrtime(true); $now < $end; $now = (int) hrtime(true)) {
                $requests += $server->begin($script)->body() === $page ? 1 : throw new \RuntimeException('Wrong page.');
            }

            return $requests * 1e9 / max(1, $now - $start);
        };
        [$larder, $peer] = $this->race($rows, $code, $rate);

        return self::row('ops/s', $larder->rates, $peer->rates, $peer->label) + ['better' => 'higher', 'target' => 10];
    }

    /**
     * The workers' proportional set sizes, which count shared memory once, while each has walked 10,000 rows.
     *
     * @return array<string, mixed>
     */
    public function memory(): array
    {
        $code = '$workers = ' . self::WORKERS . ';' . <<<'PHP'
            $meet = function (string $place) use ($workers) {
                for ($all = ceil(apcu_inc($place) / $workers) * $workers; apcu_fetch($place) < $all; usleep(2000));
            };
            $rows = apcu_fetch('key');
            array_sum(array_column($rows, 'id')) === 50_005_000 || exit('a wrong value');
            $meet('fetched');
            preg_match('/^Pss: *(\d+) kB/m', file_get_contents('/proc/self/smaps_rollup'), $size);
            $meet('measured');
            echo $size[1] * 1024;
            PHP;
        $totals = [];
        foreach ($this->servers(self::WORKERS) as $server) {
            $server->store(Values::rows(10_000));
            $script = $server->script($code);
            $round = static fn (): float => (float) array_sum(array_map(
                $server->number(...),
                array_map($server->begin(...), array_fill(0, self::WORKERS, $script)),
            ));
            // PHP keeps a request's memory for the next few, so the first rounds still show the reads before the image.
            $totals[$server->label] = array_slice(array_map($round, range(1, 15)), -3);
        }
        $larder = array_shift($totals) ?? [];
        asort($totals);
        $peer = (string) array_key_first($totals);

        return self::row('bytes', $larder, $totals[$peer], $peer);
    }

    /**
     * A store a quarter the size of what is asked of it, with Zipf's popularity. A miss stores the value.
     *
     * @return array<string, mixed>
     */
    public function hitRate(): array
    {
        $code = <<<'PHP'
            mt_srand(apcu_inc('requests'));
            $row = fn ($id) => ['id' => $id, 'rate' => $id % 5, 'title' => "Title number $id", 'open' => true];
            $rows = array_map($row, range(1, 600));
            for ($read = $hits = 0; $read < 200; ++$read) {
                $key = (int) (60_000 ** (mt_rand() / mt_getrandmax()));
                $size = crc32("size $key") % 1800;
                $found = apcu_fetch("key $key");
                if ($found === false) {
                    apcu_store("key $key", $size < 600 ? array_slice($rows, 0, $size) : str_repeat('x', $size));
                } else {
                    $hits += (is_array($found) ? count($found) : strlen($found)) === $size ? 1 : exit('a wrong value');
                }
            }
            echo $hits / 2;
            PHP;
        $rates = [];
        foreach (['on', 'off'] as $mode) {
            $settings = ['extension' => $this->larderLibrary, 'larder.images' => $mode, 'larder.size' => '40M'];
            $server = new Server("images $mode", $settings);
            $requests = array_map($server->number(...), array_fill(0, 4000, $server->script($code)));
            $mean = static fn (int $from): float => array_sum(array_slice($requests, $from, 500)) / 500;
            $rates[] = array_map($mean, range(1500, 3500, 500));
        }
        $limit = round((new Samples($rates[1]))->median - 1, 1);

        return self::row('% hits', $rates[0], $rates[1], 'images off') + ['better' => 'higher', 'limit' => $limit];
    }

    /**
     * @param \Closure(Server, string, int): float $rate makes requests for a script until a time
     * @return array{Side, Side} Larder, and APCu at its best
     */
    private function race(mixed $value, string $code, \Closure $rate): array
    {
        $sides = [];
        foreach ($this->servers() as $server) {
            $server->store($value);
            $script = $server->script($code);
            $run = static fn (int $ns): float => $rate($server, $script, (int) hrtime(true) + $ns);
            $sides[] = new Side($server->label, $run);
        }
        Side::interleave($sides, self::ROUND_MS);
        $larder = array_shift($sides);
        usort($sides, static fn (Side $a, Side $b): int => $b->medianRate() <=> $a->medianRate());

        return isset($larder, $sides[0]) ? [$larder, $sides[0]] : throw new \LogicException('A side is missing.');
    }

    /** @return iterable<Server> Larder first */
    private function servers(int $workers = 1): iterable
    {
        yield new Server('Larder', ['extension' => $this->larderLibrary], $workers);
        $php = escapeshellarg(PHP_BINARY) . ' -n ' . escapeshellarg("-dextension=$this->apcuLibrary");
        $version = (string) exec("$php -r 'echo phpversion(\"apcu\");'");
        foreach (['php', 'default', 'igbinary'] as $serializer) {
            // The space keeps the second extension's key apart from the first's.
            $settings = ['extension' => $this->apcuLibrary, 'extension ' => 'igbinary'];
            $settings['apc.serializer'] = $serializer;
            yield new Server("APCu $version, serializer $serializer", $settings, $workers);
        }
    }

    /**
     * @param list<float> $larder
     * @param list<float> $peer
     * @return array<string, mixed>
     */
    private static function row(string $unit, array $larder, array $peer, string $peerName): array
    {
        return ['unit' => $unit, 'larder' => $larder, 'peer' => $peer, 'peer_name' => $peerName];
    }
}

<?php

declare(strict_types=1);

namespace Larder\Bench\Remote;

use Larder\Bench\Output;

/** How soon a write reaches another host, and what telling every host costs. */
final class Invalidations
{
    private const ROUNDS = 5;

    public function __construct(private readonly Output $output, private readonly Fleet $fleet)
    {
    }

    public function run(): void
    {
        $this->delay();
        foreach ([1, 20] as $together) {
            $this->hostCost($together);
            foreach ([0, 10, 100, 1000] as $hosts) {
                $this->serverCost($hosts, $together);
            }
        }
    }

    /** From the start of a write until a host that had a copy reads the new value. */
    private function delay(): void
    {
        $name = 'a write is read on another host, 99th percentile';
        if (!$this->output->wants($name)) {
            return;
        }
        [$writer, $reader] = [$this->fleet->host('delay'), $this->fleet->host('delay')];
        $writer->set('k', 0);
        $this->report($name, static function () use ($writer, $reader): float {
            $delays = [];
            while (count($delays) < 200) {
                $writer->delete('k');
                $writer->set('k', 0);
                usleep(200);
                Fleet::awaitCopy($reader, 'k');
                $writer->set('k', $started = (int) hrtime(true));
                while ($reader->get('k') !== $started) {
                    usleep(1);
                }
                $delays[] = (int) hrtime(true) - $started;
            }
            sort($delays);

            return $delays[197];
        }, ['limit' => 5_000_000]);
    }

    /** The processor time of a listener's thread, which is this process's only other one at work. */
    private function hostCost(int $together): void
    {
        $name = "a host's time for each write, $together at once";
        if (!$this->output->wants($name)) {
            return;
        }
        $host = $this->fleet->host("host$together");
        $host->set('k', 1);
        Fleet::awaitCopy($host, 'k');
        $this->report($name, fn (): float => $this->cost("host$together", $together, 2000, static function (): float {
            $others = array_slice(glob('/proc/self/task/*/schedstat', GLOB_NOSORT) ?: [], 1);

            return array_sum(array_map(static fn (string $file): int => (int) file_get_contents($file), $others));
        }));
    }

    /** Bare connections stand for the hosts. They ask for what a listener does. */
    private function serverCost(int $hosts, int $together): void
    {
        $name = "the server's time for each write, $together at once, with $hosts hosts";
        if (!$this->output->wants($name)) {
            return;
        }
        $listeners = [];
        while (count($listeners) < $hosts) {
            $listeners[] = $listener = fsockopen('127.0.0.1', $this->fleet->port)
                ?: throw new \RuntimeException('Cannot connect; raise `ulimit -n`.');
            fwrite($listener, "HELLO 3\r\nCLIENT TRACKING ON BCAST PREFIX fleet:c:\r\n");
            do {
                $line = fgets($listener) ?: throw new \RuntimeException('The server hung up.');
            } while ($line !== "+OK\r\n");
        }
        $turns = $hosts < 1000 ? 200 : 20;
        $this->report($name, fn (): float => $this->cost('fleet', $together, $turns, function (): float {
            /** @var array{used_cpu_sys: float, used_cpu_user: float} $time */
            $time = $this->fleet->redis->info('cpu');

            return ($time['used_cpu_sys'] + $time['used_cpu_user']) * 1e9;
        }));
    }

    /**
     * Writes that reach the server in one turn of its loop are announced together.
     *
     * @param \Closure(): float $clock in nanoseconds
     */
    private function cost(string $store, int $together, int $turns, \Closure $clock): float
    {
        $before = $clock();
        for ($turn = 0; $turn < $turns; ++$turn) {
            $this->fleet->redis->pipeline();
            for ($write = 0; $write < $together; ++$write) {
                $this->fleet->redis->set("$store:c::products/$turn/$write", 'value');
            }
            $this->fleet->redis->exec();
        }

        return ($clock() - $before) / $turns / $together;
    }

    /**
     * @param \Closure(): float $round
     * @param array<string, int> $target
     */
    private function report(string $name, \Closure $round, array $target = []): void
    {
        $figures = array_map(static fn (): float => $round(), range(1, self::ROUNDS));
        $this->output->write(Fleet::GROUP, ['name' => $name, 'unit' => 'ns', 'larder' => $figures] + $target);
    }
}

<?php

declare(strict_types=1);

namespace Larder\Bench\Structures;

use Larder\Bench\Output;
use Larder\Bench\Side;
use Larder\Store;
use Larder\Structures;

/** Gives Larder and Redis the same data and the same commands. */
final class Duel
{
    private const PIPELINE = 1000;

    private readonly \Redis $redis;
    private readonly string $peer;

    public function __construct(private readonly Output $output, string $socket)
    {
        $this->redis = new \Redis();
        $this->redis->connect($socket);
        $this->peer = sprintf('phpredis %s, Redis %s', (string) phpversion('redis'), $this->info('redis_version'));
    }

    public function run(Workload $workload): void
    {
        $wanted = fn (string $row): bool => $this->output->wants("$row, $workload->name");
        $loops = array_filter($workload->loops, $wanted, ARRAY_FILTER_USE_KEY);
        $weighs = $workload->isLarge() && $wanted('memory');
        if ($loops === [] && !$weighs) {
            return;
        }
        $store = Store::temporary(['size' => '1G']);
        $bytes = $this->fill($store, $workload);
        if ($weighs) {
            $row = ['name' => "memory, $workload->name", 'unit' => 'bytes', 'peer_name' => $this->peer, 'target' => 1];
            $this->output->write('PHP structures, memory', $row + $bytes);
        }
        // Timing makes more calls on one side than on the other, so the comparisons come first.
        foreach ($loops as $row => $loop) {
            $this->compare("$row, $workload->name", $store->structures(), $loop);
        }
        foreach ($loops as $row => $loop) {
            $this->time("$row, $workload->name", $store->structures(), $loop, $workload->isLarge() ? 15 : 50);
        }
    }

    /** @return array{larder: list<int>, peer: list<int>} the memory that the data took */
    private function fill(Store $store, Workload $workload): array
    {
        $this->redis->flushAll();
        [$db, $before] = [$store->structures(), (int) $this->info('used_memory')];
        for ($first = 0; $first < $workload->count; $first += self::PIPELINE) {
            $this->redis->pipeline();
            for ($number = $first; $number < min($first + self::PIPELINE, $workload->count); ++$number) {
                $words = ($workload->fill)($number);
                $command = (string) array_shift($words);
                $db->call($command, $words);
                $this->redis->rawCommand($command, ...$words);
            }
            $this->redis->exec();
        }

        return [
            'larder' => [$store->stats()['structure_bytes']],
            'peer' => [(int) $this->info('used_memory') - $before],
        ];
    }

    private function compare(string $name, Structures $db, \Closure $loop): void
    {
        $replies = array_map(static function (object $side) use ($loop): string {
            mt_srand(1);

            // phpredis gives 1 for some replies that are true here.
            return print_r($loop($side, 100), true);
        }, [$db, $this->redis]);
        if (count(array_unique($replies)) > 1) {
            throw new \LogicException("$name: the replies differ: " . implode(' and ', $replies));
        }
    }

    private function time(string $name, Structures $db, \Closure $loop, int $target): void
    {
        [$larder, $single, $pipelined] = $sides = [
            Side::ofLoop('Larder', static function (int $calls) use ($db, $loop): void {
                $loop($db, $calls);
            }),
            Side::ofLoop($this->peer, function (int $calls) use ($loop): void {
                $loop($this->redis, $calls);
            }),
            new Side("$this->peer, pipelined", fn (int $durationNs): float => $this->pipelineRate($loop, $durationNs)),
        ];
        Side::interleave($sides, roundMs: 5, rounds: 21);
        $this->output->compare('PHP structures', $name, $larder, $single, $target);
        $this->output->compare('PHP structures', $name, $larder, $pipelined, 2);
    }

    private function pipelineRate(\Closure $loop, int $durationNs): float
    {
        [$calls, $start] = [0, (int) hrtime(true)];
        do {
            $loop($this->redis->pipeline(), self::PIPELINE);
            $replies = $this->redis->exec();
            if (!is_array($replies) || in_array(false, $replies, true)) {
                Workloads::fail();
            }
            $calls += self::PIPELINE;
        } while (($elapsedNs = (int) hrtime(true) - $start) < $durationNs);

        return $calls * 1e9 / $elapsedNs;
    }

    private function info(string $field): string
    {
        /** @var array<string, string|int> $info */
        $info = $this->redis->info();

        return (string) $info[$field];
    }
}

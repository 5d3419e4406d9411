<?php

declare(strict_types=1);

namespace Larder\Survey\Php;

use Larder\Store;
use Larder\Survey\Data\Commands;
use Larder\Survey\Data\Files;
use Larder\Survey\Operation;
use Larder\Survey\Worker;

/** The commands by their named methods, against phpredis on a Unix socket. */
final class Structures
{
    private readonly \Larder\Structures|\Redis $db;
    private int $filledTo = 0;

    public function __construct(private readonly Worker $worker)
    {
        $this->db = $worker->isPeer ? Commands::connect() : Store::temporary()->structures();
    }

    public function offer(): void
    {
        $peer = 'phpredis ' . phpversion('redis');
        foreach (Files::COUNTS as $count) {
            $operations = [];
            foreach (Files::read("commands-$count") as [$name, $digest, $command, $undo]) {
                $operations[$name] = $this->command((int) $digest, explode(' ', $command), $undo);
            }
            $title = "Survey, PHP structures: %s, $count members";
            $this->worker->offer($title, $peer, fn () => $this->fill($count), $operations + $this->others());
        }
    }

    /** @param list<string> $words */
    private function command(int $digest, array $words, string $undo): Operation
    {
        [$db, $method, $arguments] = [$this->db, strtolower($words[0]), array_slice($words, 1)];
        $checked = null;
        $checkAndUndo = function (mixed $reply) use ($digest, $undo, &$checked): bool {
            if ($undo !== '-') {
                $this->call(explode(' ', $undo));
            }

            return [$reply] === $checked || (Commands::digest($reply) === $digest && $checked = [$reply]);
        };

        return new Operation(fn () => $db->$method(...$arguments), $checkAndUndo, fn () => $db->rawCommand(...$words));
    }

    /** @return array<string, Operation> */
    private function others(): array
    {
        $db = $this->db;
        $count = fn () => $db->hincrby('tally', 'größe', 0);
        $rival = function () use ($db): \Closure {
            $own = $db instanceof \Redis ? Commands::connect() : $db;

            return fn () => $own->hincrby('tally', 'other', 1);
        };
        $queue = fn (object $queue) => [$queue->hincrby('tally', 'größe', 1), $queue->hincrby('tally', 'größe', -1)];
        $multi = function () use ($db, $queue): mixed {
            $queue($db->multi());

            return $db->exec();
        };

        return [
            'call' => new Operation(fn () => $db->call('HINCRBY', 'tally', 'größe', 0), 0, $count),
            'transaction' => new Operation(fn () => $db->transaction($queue), [1, 0], $multi),
            'HINCRBY beside a writer' => new Operation($count, 0, $count, rival: $rival),
        ];
    }

    private function fill(int $count): void
    {
        if ($this->filledTo !== $count) {
            array_map($this->call(...), Files::read("fill-$count"));
            $this->filledTo = $count;
        }
    }

    /** @param list<string> $words */
    private function call(array $words): void
    {
        $this->db instanceof \Redis ? $this->db->rawCommand(...$words) : $this->db->call(...$words);
    }
}

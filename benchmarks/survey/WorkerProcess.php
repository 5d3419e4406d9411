<?php

declare(strict_types=1);

namespace Larder\Survey;

/** A running worker, in any language. README.md gives the protocol. */
final class WorkerProcess
{
    private const MOST_CALLS = 5000;

    /** @var resource */
    private $process;

    /** @var array<int, resource> */
    private array $pipes = [];

    /** @var array<string, array{int, string}> each operation's number and peer, by its title */
    private array $operations = [];

    public function __construct(string $command)
    {
        $this->process = proc_open("exec $command", [['pipe', 'r'], ['pipe', 'w']], $this->pipes)
            ?: throw new \RuntimeException("Cannot start $command");
        for ($number = 0; ($line = $this->readLine('starting')) !== ''; ++$number) {
            [$title, $peer] = explode("\t", $line) + [1 => ''];
            $this->operations[$title] = [$number, $peer];
        }
    }

    public function __destruct()
    {
        proc_close($this->process);
    }

    /** @return list<string> */
    public function titles(): array
    {
        return array_keys($this->operations);
    }

    public function offers(string $title): bool
    {
        return isset($this->operations[$title]);
    }

    public function peerName(string $title): string
    {
        return $this->operations[$title][1];
    }

    /** @return list<int> the nanoseconds of each call */
    public function time(string $title, int $durationNs): array
    {
        fprintf($this->pipes[0], "%d %d %d\n", $this->operations[$title][0], $durationNs, self::MOST_CALLS);

        return array_map(intval(...), explode(' ', trim($this->readLine($title))));
    }

    private function readLine(string $task): string
    {
        return rtrim(fgets($this->pipes[1]) ?: throw new \RuntimeException("A worker died on: $task"), "\n");
    }
}

<?php

declare(strict_types=1);

namespace Larder\Survey\Cli;

/** Whole runs of the `larder` command, and of others. */
final class Program
{
    public function __construct(private readonly string $path)
    {
    }

    public function __invoke(string ...$words): string
    {
        return self::output($this->path, ...$words);
    }

    /** For a command that runs until it is stopped. */
    public function firstLine(string ...$words): string
    {
        $process = proc_open([$this->path, ...$words], [1 => ['pipe', 'w']], $pipes);
        $line = (string) fgets($pipes[1]);
        proc_terminate($process);
        proc_close($process);

        return $line;
    }

    public static function output(string ...$words): string
    {
        $process = proc_open($words, [['null'], ['pipe', 'w'], ['pipe', 'w']], $pipes);
        [$output, $errors] = [(string) stream_get_contents($pipes[1]), stream_get_contents($pipes[2])];

        // 1 is the answer "no".
        return proc_close($process) <= 1 ? $output : throw new \RuntimeException("$words[1] failed: $errors");
    }
}

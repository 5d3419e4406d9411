<?php

declare(strict_types=1);

namespace Larder\Tests\Support;

/** A child process. Every wait is bounded, and generously, so that a slow machine fails no test. */
final class Process
{
    public const PATIENCE_SECONDS = 60;
    public const KILL = 9;
    public const TERMINATE = 15;

    public readonly int $pid;

    private bool $running = true;

    /** @var resource */
    private $handle;

    /** @var array<int, resource> */
    private array $pipes = [];

    /** @var resource */
    private $errors;

    /** @param list<string> $command */
    public function __construct(array $command)
    {
        $this->errors = tmpfile();
        $this->handle = proc_open($command, [['socket'], ['socket'], $this->errors], $this->pipes);
        stream_set_timeout($this->pipes[1], self::PATIENCE_SECONDS);
        $this->pid = proc_get_status($this->handle)['pid'];
    }

    /**
     * @param array<string, string|int> $settings
     * @return list<string> as options of php or php-fpm
     */
    public static function options(array $settings): array
    {
        return array_map(static fn (string $name): string => "-d$name=$settings[$name]", array_keys($settings));
    }

    public static function waitUntil(string $what, \Closure $condition): void
    {
        $deadline = time() + self::PATIENCE_SECONDS;
        while (!$condition()) {
            if (time() > $deadline) {
                throw new \RuntimeException("Gave up waiting until $what.");
            }
            usleep(5000);
        }
    }

    /** The next value that the child passed to reply() or returned. */
    public function read(): mixed
    {
        return Snippet::decode($this->readLine());
    }

    public function readLine(): string
    {
        return fgets($this->pipes[1]) ?: throw new \RuntimeException('The child died or hangs. ' . $this->errors());
    }

    public function hasReplied(): bool
    {
        $read = [$this->pipes[1]];
        $none = null;

        return stream_select($read, $none, $none, 0) > 0;
    }

    /** Lets the child return from pause(), or makes resumed() true. */
    public function resume(): void
    {
        fwrite($this->pipes[0], "\n");
    }

    /** What the child's code returns. It must then exit cleanly: a debug build reports its leaks at that point. */
    public function result(): mixed
    {
        $result = $this->read();
        $status = $this->wait();
        if ($status !== 0 || $this->errors() !== '') {
            throw new \RuntimeException("The child ended with status $status. " . $this->errors());
        }

        return $result;
    }

    /** @return int the exit status, or -1 after a signal */
    public function wait(): int
    {
        self::waitUntil('the child exits', function () use (&$status): bool {
            $status = proc_get_status($this->handle);

            return !$status['running'];
        });
        $this->running = false;

        return $status['exitcode'];
    }

    public function signal(int $signal): void
    {
        proc_terminate($this->handle, $signal);
    }

    public function kill(int $signal = self::KILL): void
    {
        if ($this->running) {
            $this->signal($signal);
            $this->wait();
        }
    }

    public function errors(): string
    {
        return file_get_contents(stream_get_meta_data($this->errors)['uri']);
    }
}

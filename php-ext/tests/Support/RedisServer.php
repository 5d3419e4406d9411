<?php

declare(strict_types=1);

namespace Larder\Tests\Support;

/** A real Redis with a password, on a socket of its own. */
final class RedisServer
{
    public const PASSWORD = 'hunter2';

    public readonly Process $process;
    public readonly string $socket;
    public readonly string $url;

    private Folder $folder;

    public function __construct()
    {
        $this->folder = new Folder();
        $this->socket = "{$this->folder->path}/redis.sock";
        $this->url = 'redis://:' . self::PASSWORD . "@$this->socket";
        $this->process = new Process([
            'redis-server', '--port', '0', '--unixsocket', $this->socket, '--unixsocketperm', '777', '--save', '',
            '--dir', $this->folder->path, '--logfile', 'log', '--requirepass', self::PASSWORD,
        ]);
        Process::waitUntil('Redis listens', fn (): bool => file_exists($this->socket));
    }

    public function remove(): void
    {
        $this->process->kill();
        $this->folder->remove();
    }
}

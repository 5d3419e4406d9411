<?php

declare(strict_types=1);

namespace Larder\Bench\Remote;

use Larder\Store;

/** A Redis on loopback, and stores that stand for hosts. */
final class Fleet
{
    public const GROUP = 'Several hosts';

    public readonly int $port;
    public readonly \Redis $redis;
    public readonly string $peer;

    /** @var resource */
    private $server;

    public function __construct(private readonly string $folder)
    {
        $this->port = self::freePort();
        $command = ['redis-server', '--bind', '127.0.0.1', '--port', "$this->port", '--save', '', '--dir', $folder];
        $pipes = [];
        $this->server = proc_open($command, [1 => ['pipe', 'w']], $pipes)
            ?: throw new \RuntimeException('Cannot start redis-server.');
        $log = $pipes[1] ?? throw new \RuntimeException('redis-server has no output.');
        do {
            $line = fgets($log) ?: throw new \RuntimeException('redis-server has ended.');
        } while (!str_contains($line, 'Ready to accept'));
        $this->redis = new \Redis();
        $this->redis->connect('127.0.0.1', $this->port);
        $this->peer = 'phpredis ' . (string) phpversion('redis');
    }

    public static function freePort(): int
    {
        $probe = stream_socket_server('tcp://127.0.0.1:0') ?: throw new \RuntimeException('No port is free.');

        return (int) explode(':', (string) stream_socket_get_name($probe, false))[1];
    }

    /** Another host of the store called `$name`, on the Redis unless `$remote` says otherwise. */
    public function host(string $name, ?string $remote = null): Store
    {
        mkdir($directory = "$this->folder/" . uniqid());
        $remote ??= "redis://127.0.0.1:$this->port";

        return Store::open($name, ['directory' => $directory, 'remote' => $remote]);
    }

    public function local(): Store
    {
        return Store::open('local', ['directory' => $this->folder]);
    }

    /** Reads `$key` until the store has a copy, which takes a listener. */
    public static function awaitCopy(Store $store, string $key): void
    {
        for ($writes = $store->stats()['writes']; $store->stats()['writes'] === $writes; usleep(1000)) {
            $store->get($key);
        }
    }

    public function stop(): void
    {
        proc_terminate($this->server, 9);
    }
}

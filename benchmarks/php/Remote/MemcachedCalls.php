<?php

declare(strict_types=1);

namespace Larder\Bench\Remote;

use Larder\Bench\Output;
use Larder\Store;

/** A store with a Memcached on loopback, against PHP's own client. */
final class MemcachedCalls
{
    public function __construct(private readonly Output $output, private readonly Fleet $fleet)
    {
    }

    public function run(): void
    {
        [$port, $pipes] = [Fleet::freePort(), []];
        $server = proc_open(['memcached', '-l', '127.0.0.1', '-p', "$port", '-t', '1', '-u', 'nobody'], [], $pipes)
            ?: throw new \RuntimeException('Cannot start memcached.');
        try {
            while (!@stream_socket_client("tcp://127.0.0.1:$port")) {
                proc_get_status($server)['running'] ? usleep(1000) : throw new \RuntimeException('memcached ended.');
            }
            $peer = new \Memcached();
            $peer->addServer('127.0.0.1', $port);
            $peer->setOptions([\Memcached::OPT_COMPRESSION => false, \Memcached::OPT_TCP_NODELAY => true]);
            $this->compare($this->fleet->host('memcached', "memcached://127.0.0.1:$port"), $peer);
        } finally {
            proc_terminate($server, 9);
        }
    }

    private function compare(Store $store, \Memcached $peer): void
    {
        $race = new Race($this->output, 'php-memcached ' . (string) phpversion('memcached'));
        foreach (['100-byte' => 100, '500 KB' => 500_000] as $size => $length) {
            $value = str_repeat('x', $length);
            $ours = static function () use ($store, $value): bool {
                $store->set('k', $value, 60);

                return true;
            };
            $theirs = static fn (): bool => $peer->set('k', $value, 60);
            $race->run("Memcached: write a $size string", $ours, $theirs);
            $ours();
            $theirs();
            $race->run(
                "Memcached: read a $size string",
                static fn (): bool => $store->get('k') === $value,
                static fn (): bool => $peer->get('k') === $value,
            );
        }
        $peer->set('count', 0);
        $race->run(
            'Memcached: increment',
            static fn (): bool => $store->increment('count') > 0,
            static fn (): bool => is_int($peer->increment('count')),
        );
        $keys = array_keys($entries = Race::entries());
        $ours = static function () use ($store, $entries): bool {
            $store->setMany($entries, 60);

            return true;
        };
        $theirs = static fn (): bool => $peer->setMulti($entries, 60);
        $race->run('Memcached: write 100 keys', $ours, $theirs);
        $ours();
        $theirs();
        $race->run(
            'Memcached: read 100 keys',
            static fn (): bool => $store->getMany($keys) === $entries,
            static fn (): bool => $peer->getMulti($keys) === $entries,
        );
    }
}

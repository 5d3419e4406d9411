<?php

declare(strict_types=1);

namespace Larder\Bench\Remote;

use Larder\Bench\Output;
use Larder\Bench\Side;
use Larder\Store;

/** Calls on a store with a remote, against phpredis and against a store without one. */
final class Calls
{
    private readonly Store $store;

    public function __construct(private readonly Output $output, private readonly Fleet $fleet)
    {
        $this->store = $fleet->host('calls');
        $this->store->set('first', 1);
        Fleet::awaitCopy($this->store, 'first');
    }

    public function run(): void
    {
        $text = str_repeat('x', 100);
        $row = ['id' => 7, 'group' => 45, 'rate' => 3, 'title' => 'Mario', 'city' => 'Rome', 'open' => true];
        $this->read('a 100-byte string', $text);
        $this->read('a row', $row);
        $this->read('a tagged string', $text, ['catalog']);
        $this->fleet->redis->setOption(\Redis::OPT_SERIALIZER, \Redis::SERIALIZER_NONE);

        $race = new Race($this->output, $this->fleet->peer);
        self::oneKey($race, $this->store, $this->fleet->redis);
        self::manyKeys($race, $this->store, $this->fleet->redis);
    }

    private static function oneKey(Race $race, Store $store, \Redis $redis): void
    {
        $race->run(
            'miss',
            static fn (): bool => $store->get('none') === null,
            static fn (): bool => $redis->get('none') === false,
        );
        // The server tells this host's listener of every write to the store, which the second peer pays for too.
        foreach (['100-byte' => 100, '10 KB' => 10_000, '500 KB' => 500_000] as $size => $length) {
            $value = str_repeat('x', $length);
            $write = static function () use ($store, $value): bool {
                $store->set('written', $value, 60);

                return true;
            };
            foreach (['' => 'written', ', both announced' => 'calls:c::theirs'] as $note => $key) {
                $theirs = static fn (): bool => $redis->set($key, $value, 60) === true;
                $race->run("write a $size string$note", $write, $theirs);
            }
            $race->run(
                "first read of a $size string",
                static fn (): bool => $store->get('written') === $value,
                static fn (): bool => $redis->get('written') === $value,
                static function () use ($write, $redis, $value): void {
                    $write();
                    $redis->set('written', $value, 60);
                    self::awaitListener($redis);
                },
            );
        }
        $race->run(
            'increment',
            static fn (): bool => $store->increment('count') > 0,
            static fn (): bool => is_int($redis->incr('count')),
        );
    }

    private static function manyKeys(Race $race, Store $store, \Redis $redis): void
    {
        $keys = array_keys($entries = Race::entries());
        $misses = array_fill(0, 100, false);
        $race->run(
            'miss 100 keys',
            static fn (): bool => $store->getMany($keys) === [],
            static fn (): bool => $redis->mget($keys) === $misses,
        );
        $ours = static function () use ($store, $entries): bool {
            $store->setMany($entries, 60);

            return true;
        };
        // MSET takes no expiry.
        $theirs = static function (string $prefix = '') use ($redis, $entries): bool {
            $redis->pipeline();
            foreach ($entries as $key => $value) {
                $redis->set($prefix . $key, $value, 60);
            }

            return $redis->exec() === array_fill(0, 100, true);
        };
        $race->run('write 100 keys', $ours, $theirs);
        $race->run('write 100 keys, both announced', $ours, static fn (): bool => $theirs('calls:c::theirs:'));
        $write = static function () use ($ours, $theirs, $redis): void {
            $ours();
            $theirs();
            self::awaitListener($redis);
        };
        $values = array_values($entries);
        $race->run(
            'first read of 100 keys',
            static fn (): bool => $store->getMany($keys) === $entries,
            static fn (): bool => $redis->mget($keys) === $values,
            $write,
        );
        $race->run(
            'delete 100 keys',
            static fn (): bool => $store->deleteMany($keys) === 100,
            static fn (): bool => $redis->del($keys) === 100,
            $write,
        );
    }

    /** A read makes no copy if the listener hears of the write meanwhile. */
    private static function awaitListener(\Redis $redis): void
    {
        for ($end = (int) hrtime(true) + 800_000; hrtime(true) < $end;) {
            $redis->ping();
        }
    }

    /** @param list<string> $tags */
    private function read(string $what, mixed $value, array $tags = []): void
    {
        $name = "read a copy of $what";
        if (!$this->output->wants($name)) {
            return;
        }
        [$local, $redis] = [$this->fleet->local(), $this->fleet->redis];
        $redis->setOption(\Redis::OPT_SERIALIZER, is_string($value) ? \Redis::SERIALIZER_NONE : \Redis::SERIALIZER_PHP);
        $redis->set('read', $value);
        $local->set('read', $value, tags: $tags);
        $this->store->set('read', $value, tags: $tags);
        Fleet::awaitCopy($this->store, 'read');
        $side = static fn (string $label, Store|\Redis $cache): Side => Side::ofLoop(
            $label,
            static function (int $calls) use ($cache, $value): void {
                for ($read = null; $calls > 0; --$calls) {
                    /** @var string|array<string, scalar>|null $read */
                    $read = $cache->get('read');
                }
                if ($read !== $value) {
                    throw new \RuntimeException('A read was wrong.');
                }
            },
        );
        $sides = [$side('Larder', $this->store), $side('no remote', $local), $side($this->fleet->peer, $redis)];
        Side::interleave($sides, roundMs: 8);
        $this->output->compare(Fleet::GROUP, $name, $sides[0], $sides[1], 1 / 1.5);
        $this->output->compare(Fleet::GROUP, $name, $sides[0], $sides[2], 100);
    }
}

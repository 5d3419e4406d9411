<?php

declare(strict_types=1);

namespace Larder\Bench\Remote;

use Larder\Bench\Output;
use Larder\Bench\Side;
use Larder\Store;

/** Single calls on a store with a remote, against phpredis and against a store without one. */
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

        $this->compare(
            'miss',
            static fn (Store $store): bool => $store->get('none') === null,
            static fn (\Redis $redis): bool => $redis->get('none') === false,
        );
        // The server tells this host's listener of every write to the store, which the second peer pays for too.
        foreach (['100-byte' => 100, '10 KB' => 10_000, '500 KB' => 500_000] as $size => $length) {
            $value = str_repeat('x', $length);
            foreach (['' => 'written', ', both announced' => 'calls:c::theirs'] as $note => $key) {
                $this->compare(
                    "write a $size string$note",
                    static function (Store $store) use ($value): bool {
                        $store->set('written', $value, 60);

                        return true;
                    },
                    static fn (\Redis $redis): bool => $redis->set($key, $value, 60) === true,
                );
            }
        }
        $this->compare(
            'increment',
            static fn (Store $store): bool => $store->increment('count') > 0,
            static fn (\Redis $redis): bool => is_int($redis->incr('count')),
        );
        $keys = array_map(static fn (int $number): string => "none $number", range(1, 100));
        $misses = array_fill(0, 100, false);
        $this->compare(
            'miss 100 keys',
            static fn (Store $store): bool => $store->getMany($keys) === [],
            static fn (\Redis $redis): bool => $redis->mget($keys) === $misses,
        );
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
        Side::interleave($sides, roundMs: 15);
        $this->output->compare(Fleet::GROUP, $name, $sides[0], $sides[1], 1 / 1.5);
        $this->output->compare(Fleet::GROUP, $name, $sides[0], $sides[2], 100);
    }

    /**
     * @param \Closure(Store): bool $ours
     * @param \Closure(\Redis): bool $theirs
     */
    private function compare(string $name, \Closure $ours, \Closure $theirs): void
    {
        if (!$this->output->wants($name)) {
            return;
        }
        $side = static fn (string $label, \Closure $call): Side => Side::ofLoop(
            $label,
            static function (int $calls) use ($call): void {
                while ($calls-- > 0) {
                    if ($call() !== true) {
                        throw new \RuntimeException('A call gave a wrong result.');
                    }
                }
            },
        );
        $larder = $side('Larder', fn (): bool => $ours($this->store));
        $peer = $side($this->fleet->peer, fn (): bool => $theirs($this->fleet->redis));
        Side::interleave([$larder, $peer], roundMs: 20);
        $this->output->compare(Fleet::GROUP, $name, $larder, $peer, 1 / 1.2);
    }
}

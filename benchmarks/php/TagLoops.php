<?php

declare(strict_types=1);

namespace Larder\Bench;

use Larder\Store;

/**
 * What tags and dependencies add to a call.
 *
 * @phpstan-type Loop \Closure(int): void
 */
final class TagLoops
{
    /** @return list<Benchmark> */
    public static function benchmarks(): array
    {
        $text = Values::text(100);
        [$read, $write] = [self::read(...), self::write(...)];

        return [
            $read('get with 1 tag', fn () => Loops::storeGet($text, self::tags(1)), 0.667),
            $read('get with 2 tags', fn () => Loops::storeGet($text, self::tags(2))),
            $read('get with 10 tags', fn () => Loops::storeGet($text, self::tags(10))),
            $read('remember, a hit', fn () => self::remember($text, 0)),
            $read('remember, 1,000 dependencies', fn () => self::remember($text, 1000)),
            $write('set with 1 tag', fn () => self::set($text)),
            $write('invalidate 1 entry', fn () => self::invalidate(1)),
            $write('invalidate 1M entries', fn () => self::invalidate(1_000_000)),
        ];
    }

    /** @return list<string> */
    private static function tags(int $count): array
    {
        return array_map(static fn (int $number): string => "category:$number", range(1, $count));
    }

    /** @return Loop */
    private static function remember(string $value, int $dependencies): \Closure
    {
        $store = Store::default();
        $keys = $dependencies > 0 ? self::tags($dependencies) : [];
        $store->setMany(array_fill_keys($keys, 1));
        $store->remember('app:key', static function () use ($store, $keys, $value): string {
            $store->getMany($keys);

            return $value;
        });
        $compute = static fn (): string => 'computed again';

        return static function (int $calls) use ($store, $value, $compute): void {
            for ($i = 0; $i < $calls; ++$i) {
                if ($store->remember('app:key', $compute) !== $value) {
                    Loops::fail();
                }
            }
        };
    }

    /** @return Loop */
    private static function set(string $value): \Closure
    {
        [$store, $tags] = [Store::default(), self::tags(1)];

        return static function (int $calls) use ($store, $value, $tags): void {
            for ($i = 0; $i < $calls; ++$i) {
                $store->set('app:key', $value, null, $tags);
            }
            if ($store->get('app:key') !== $value) {
                Loops::fail();
            }
        };
    }

    /** @param \Closure(): Loop $prepare */
    private static function read(string $name, \Closure $prepare, ?float $target = null): Benchmark
    {
        $peer = fn () => Loops::storeGet(Values::text(100));

        return new Benchmark($name, $prepare, $target, Peer::Untagged, preparePeer: $peer);
    }

    /** @param \Closure(): Loop $prepare */
    private static function write(string $name, \Closure $prepare): Benchmark
    {
        $peer = fn () => Loops::storeSet(Values::text(100));

        return new Benchmark($name, $prepare, null, Peer::Untagged, preparePeer: $peer);
    }

    /**
     * @param positive-int $entries
     * @return Loop
     */
    private static function invalidate(int $entries): \Closure
    {
        $store = Store::default();
        $store->setMany(array_fill(0, $entries, 1), tags: ['catalog']);

        return static function (int $calls) use ($store): void {
            for ($i = 0; $i < $calls; ++$i) {
                $store->invalidate('catalog');
            }
            if ($store->has('0')) {
                Loops::fail();
            }
        };
    }
}

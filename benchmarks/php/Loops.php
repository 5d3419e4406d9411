<?php

declare(strict_types=1);

namespace Larder\Bench;

use Larder\Store;

/**
 * Each method prepares the cache and returns the loop to time, which makes the given number of calls.
 * The loops are spelled out, since a shared one would add a closure call to every operation.
 *
 * @phpstan-type Loop \Closure(int): void
 */
final class Loops
{
    /** @return Loop */
    public static function emptyCall(): \Closure
    {
        $expected = \apcu_enabled();

        return static function (int $calls) use ($expected): void {
            for ($i = 0; $i < $calls; ++$i) {
                if (\apcu_enabled() !== $expected) {
                    self::fail();
                }
            }
        };
    }

    /** @return Loop */
    public static function fetch(int|string $value, int $ttl = 0): \Closure
    {
        \apcu_store('app:key', $value, $ttl);

        return self::expect($value);
    }

    /** @return Loop */
    public static function miss(): \Closure
    {
        \apcu_store('app:other', 1);

        return self::expect(false);
    }

    /**
     * Comparing all of a large value would cost as much as fetching it, so that is done once, untimed.
     *
     * @param array<array-key, mixed> $value
     * @return Loop
     */
    public static function fetchArray(array $value): \Closure
    {
        self::storeAndCompare($value);
        $count = \count($value);

        return static function (int $calls) use ($count): void {
            for ($i = 0; $i < $calls; ++$i) {
                // @mago-expect analysis:mixed-argument count() itself refuses anything but an array
                if (\count(\apcu_fetch('app:key')) !== $count) {
                    self::fail();
                }
            }
        };
    }

    /** @return Loop */
    public static function fetchObject(Product $value): \Closure
    {
        self::storeAndCompare($value);

        return static function (int $calls): void {
            for ($i = 0; $i < $calls; ++$i) {
                if (!\apcu_fetch('app:key') instanceof Product) {
                    self::fail();
                }
            }
        };
    }

    /** @return Loop */
    public static function exists(): \Closure
    {
        \apcu_store('app:key', 1);

        return static function (int $calls): void {
            for ($i = 0; $i < $calls; ++$i) {
                if (\apcu_exists('app:key') !== true) {
                    self::fail();
                }
            }
        };
    }

    /** @return Loop */
    public static function increment(): \Closure
    {
        return static function (int $calls): void {
            \apcu_store('app:key', 0);
            for ($i = 1; $i <= $calls; ++$i) {
                if (\apcu_inc('app:key') !== $i) {
                    self::fail();
                }
            }
        };
    }

    /** @return Loop */
    public static function store(mixed $value, int $ttl = 0): \Closure
    {
        self::storeAndCompare($value);

        return static function (int $calls) use ($value, $ttl): void {
            for ($i = 0; $i < $calls; ++$i) {
                if (\apcu_store('app:key', $value, $ttl) !== true) {
                    self::fail();
                }
            }
        };
    }

    /**
     * Visits `$count` keys in random order, storing on every `$writeEvery`th call (0: never).
     *
     * @return Loop
     */
    public static function manyKeys(int $count, int $writeEvery): \Closure
    {
        $keys = self::shuffledKeys($count, $value = Values::text(100));
        /** @var int $next */
        $next = 0;

        return static function (int $calls) use ($keys, $count, $value, $writeEvery, &$next): void {
            // Chosen here, so that forked processes do not walk in step.
            $at = $next > 0 ? $next : random_int(0, $count);
            for ($i = 1; $i <= $calls; ++$i) {
                $key = $keys[++$at % $count];
                if ($writeEvery !== 0 && $i % $writeEvery === 0) {
                    if (\apcu_store($key, $value) !== true) {
                        self::fail();
                    }
                } elseif (\apcu_fetch($key) !== $value) {
                    self::fail();
                }
            }
            $next = $at;
        };
    }

    /**
     * @param positive-int $size
     * @return Loop
     */
    public static function batches(int $count, int $size): \Closure
    {
        $batches = array_chunk(self::shuffledKeys($count, $value = Values::text(100)), $size);
        /** @var int $next */
        $next = 0;

        return static function (int $calls) use ($batches, $size, $value, &$next): void {
            for ($i = 0; $i < $calls; ++$i) {
                /** @var array<string, string> $found */
                $found = \apcu_fetch($batches[++$next % count($batches)]);
                if (count($found) !== $size || end($found) !== $value) {
                    self::fail();
                }
            }
        };
    }

    /** @return list<string> keys that now hold the value */
    private static function shuffledKeys(int $count, string $value): array
    {
        $numbers = range(1, $count);
        foreach ($numbers as $number) {
            \apcu_store("app:key:$number", $value);
        }
        // Made after shuffling, so that walking the keys misses no CPU cache on PHP's side.
        shuffle($numbers);

        return array_map(static fn (int $number): string => "app:key:$number", $numbers);
    }

    /**
     * @param list<string> $tags
     * @return Loop
     */
    public static function storeGet(string $value, array $tags = []): \Closure
    {
        $store = Store::default();
        $store->set('app:key', $value, tags: $tags);

        return static function (int $calls) use ($store, $value): void {
            for ($i = 0; $i < $calls; ++$i) {
                if ($store->get('app:key') !== $value) {
                    self::fail();
                }
            }
        };
    }

    /** @return Loop */
    public static function storeSet(string $value): \Closure
    {
        $store = Store::default();

        return static function (int $calls) use ($store, $value): void {
            for ($i = 0; $i < $calls; ++$i) {
                $store->set('app:key', $value);
            }
            if ($store->get('app:key') !== $value) {
                self::fail();
            }
        };
    }

    /** @return Loop */
    private static function expect(int|string|false $expected): \Closure
    {
        return static function (int $calls) use ($expected): void {
            for ($i = 0; $i < $calls; ++$i) {
                if (\apcu_fetch('app:key') !== $expected) {
                    self::fail();
                }
            }
        };
    }

    private static function storeAndCompare(mixed $value): void
    {
        if (\apcu_store('app:key', $value) !== true || serialize(\apcu_fetch('app:key')) !== serialize($value)) {
            self::fail();
        }
    }

    public static function fail(): never
    {
        throw new \UnexpectedValueException('A timed call gave a wrong result.');
    }
}

<?php

declare(strict_types=1);

namespace Larder\Cache;

use Symfony\Component\Cache\CacheItem;

/** @internal */
final class Keys
{
    /**
     * Checks all of them before any is used.
     *
     * @param iterable<mixed> $keys
     * @return list<string>
     */
    public static function valid(iterable $keys): array
    {
        $keys = \is_array($keys) ? array_values($keys) : iterator_to_array($keys, false);

        return array_map(CacheItem::validateKey(...), $keys);
    }

    /**
     * An array would turn the key "1" into an integer.
     *
     * @template Value
     * @param list<string> $keys
     * @param list<Value> $values
     * @return \Generator<string, Value>
     */
    public static function pair(array $keys, array $values): \Generator
    {
        foreach ($keys as $index => $key) {
            yield $key => $values[$index];
        }
    }
}

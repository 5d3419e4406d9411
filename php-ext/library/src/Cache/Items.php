<?php

declare(strict_types=1);

namespace Larder\Cache;

use Symfony\Component\Cache\CacheItem;

/**
 * Converts between entries and Symfony's items.
 *
 * Symfony requires its own final item class of every adapter, and that class offers no way to fill it or to read its
 * expiry. So, like Symfony's adapters, this one binds closures to it. No other file relies on its properties.
 *
 * @internal
 * @psalm-import-type Entry from Entries
 * @psalm-import-type Metadata from Entries
 */
final class Items
{
    /** @var (\Closure(string, Entry|false|null): CacheItem)|null */
    private static ?\Closure $fromEntry = null;

    /** @var (\Closure(CacheItem, int, int|null): Entry)|null */
    private static ?\Closure $toEntry = null;

    /** @param Entry|false|null $entry */
    public static function fromEntry(string $key, array|false|null $entry): CacheItem
    {
        /** @var \Closure(string, Entry|false|null): CacheItem $create */
        $create = self::$fromEntry ?? \Closure::bind(static function (string $key, array|false|null $entry): CacheItem {
            $item = new CacheItem();
            $item->key = $key;
            $item->isTaggable = true;
            if ($entry) {
                $item->isHit = true;
                $item->value = $entry[0];
                /** @var Metadata $metadata */
                $metadata = $entry[1] ?? [];
                // Before 6.1, Symfony's Psr16Cache garbles a value that has an expiry and no time of computation.
                if (isset($metadata['expiry']) && !isset($metadata['ctime']) && !\method_exists($item, 'pack')) {
                    unset($metadata['expiry']);
                }
                $item->metadata = $metadata;
            }

            return $item;
        }, null, CacheItem::class);
        self::$fromEntry = $create;

        return $create($key, $entry);
    }

    /**
     * Also gives the item the metadata that it will have when it is read.
     *
     * @param int|null $computeMs How long the value took to compute.
     * @return Entry
     */
    public static function toEntry(CacheItem $item, int $defaultLifetime, ?int $computeMs = null): array
    {
        /** @var \Closure(CacheItem, int, int|null): Entry $convert */
        $convert = self::$toEntry ?? \Closure::bind(static function (CacheItem $item, int $lifetime, ?int $ms): array {
            /** @var Metadata $metadata */
            $metadata = $item->newMetadata;
            /** @var int|float $expiry */
            $expiry = $item->expiry ?? ($lifetime > 0 ? \microtime(true) + $lifetime : 0);
            // Symfony's own adapters set the integer 0 to mean "never, whatever the default".
            if ($expiry !== 0) {
                $metadata['expiry'] = (float) $expiry;
                if ($ms !== null) {
                    $metadata['ctime'] = $ms;
                }
            } elseif ($metadata) {
                unset($metadata['expiry'], $metadata['ctime']);
            }
            $item->metadata = $metadata;

            return $metadata ? [$item->value, $metadata] : [$item->value];
        }, null, CacheItem::class);
        self::$toEntry = $convert;

        return $convert($item, $defaultLifetime, $computeMs);
    }
}

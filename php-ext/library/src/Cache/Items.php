<?php

declare(strict_types=1);

namespace Larder\Cache;

use Symfony\Component\Cache\CacheItem;

/**
 * Converts between entries and Symfony's items.
 *
 * Symfony requires its own final item class of every adapter, and that class offers no way to fill it or to read its
 * expiry. So, like Symfony's adapters, this one reaches its protected properties. No other file does.
 *
 * @internal
 * @psalm-import-type Entry from Entries
 * @psalm-import-type Metadata from Entries
 */
final class Items
{
    /** @var (\Closure(string, Entry|false|null): CacheItem)|null */
    private static ?\Closure $fromEntry = null;
    private static ?\ReflectionProperty $metadata = null;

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
                $item->metadata = $entry[1] ?? [];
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
        $properties = get_mangled_object_vars($item);
        /** @var Metadata $metadata */
        $metadata = $properties["\0*\0newMetadata"];
        /** @var int|float $expiry */
        $expiry = $properties["\0*\0expiry"] ?? ($defaultLifetime > 0 ? microtime(true) + $defaultLifetime : 0);
        // Symfony's own adapters set the integer 0 to mean "never, whatever the default".
        if ($expiry === 0) {
            unset($metadata['expiry'], $metadata['ctime']);
        } else {
            $metadata['expiry'] = (float) $expiry;
            if ($computeMs !== null) {
                $metadata['ctime'] = $computeMs;
            }
        }
        self::$metadata ??= new \ReflectionProperty(CacheItem::class, 'metadata');
        self::$metadata->setValue($item, $metadata);

        return $metadata ? [$item->get(), $metadata] : [$item->get()];
    }
}

<?php

declare(strict_types=1);

namespace Larder\Cache\TagInterop;

use Cache\TagInterop\TaggableCacheItemPoolInterface;
use Larder\Cache\Keys;
use Larder\Cache\Pool;
use Psr\Cache\CacheItemInterface;

/** A pool under the tagging interfaces of cache/tag-interop, which Symfony's items cannot implement. */
final class TaggablePool implements TaggableCacheItemPoolInterface
{
    public function __construct(private readonly Pool $pool)
    {
    }

    public function getItem(mixed $key): TaggableItem
    {
        return new TaggableItem($this->pool->getItem($key));
    }

    /**
     * @param array<mixed> $keys
     * @return iterable<string, TaggableItem>
     */
    public function getItems(array $keys = []): iterable
    {
        $keys = Keys::valid($keys);

        return Keys::pair($keys, array_map($this->getItem(...), $keys));
    }

    public function hasItem(mixed $key): bool
    {
        return $this->pool->hasItem($key);
    }

    public function save(CacheItemInterface $item): bool
    {
        return $item instanceof TaggableItem && $this->pool->save($item->withTags());
    }

    public function saveDeferred(CacheItemInterface $item): bool
    {
        return $this->save($item);
    }

    public function commit(): bool
    {
        return $this->pool->commit();
    }

    public function deleteItem(mixed $key): bool
    {
        return $this->pool->deleteItem($key);
    }

    /** @param array<mixed> $keys */
    public function deleteItems(array $keys): bool
    {
        return $this->pool->deleteItems($keys);
    }

    public function clear(): bool
    {
        return $this->pool->clear();
    }

    /** @param string $tag */
    public function invalidateTag(mixed $tag): bool
    {
        return $this->invalidateTags([$tag]);
    }

    /** @param array<string> $tags */
    public function invalidateTags(array $tags): bool
    {
        return $this->pool->invalidateTags(Keys::valid($tags));
    }
}

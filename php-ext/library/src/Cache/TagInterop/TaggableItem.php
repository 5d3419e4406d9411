<?php

declare(strict_types=1);

namespace Larder\Cache\TagInterop;

use Cache\TagInterop\TaggableCacheItemInterface;
use Larder\Cache\Keys;
use Symfony\Component\Cache\CacheItem;

/** An item of a `TaggablePool`. */
final class TaggableItem implements TaggableCacheItemInterface
{
    /** @var list<string> */
    private array $tags = [];

    /** @internal */
    public function __construct(private readonly CacheItem $item)
    {
    }

    /**
     * Symfony's tags can only be added to, so they go on a copy.
     *
     * @internal
     */
    public function withTags(): CacheItem
    {
        $item = clone $this->item;
        $item->tag($this->tags);

        return $item;
    }

    /** @return array<array-key, string> */
    public function getPreviousTags(): array
    {
        /** @var array{tags?: array<array-key, string>} $metadata */
        $metadata = $this->item->getMetadata();

        return $metadata['tags'] ?? [];
    }

    /** @param array<mixed> $tags */
    public function setTags(array $tags): static
    {
        $this->tags = Keys::valid($tags);

        return $this;
    }

    public function getKey(): string
    {
        return $this->item->getKey();
    }

    public function get(): mixed
    {
        return $this->item->get();
    }

    public function isHit(): bool
    {
        return $this->item->isHit();
    }

    public function set(mixed $value): static
    {
        $this->item->set($value);

        return $this;
    }

    /** @param \DateTimeInterface|null $expiration */
    public function expiresAt(mixed $expiration): static
    {
        $this->item->expiresAt($expiration);

        return $this;
    }

    /** @param int|\DateInterval|null $time */
    public function expiresAfter(mixed $time): static
    {
        $this->item->expiresAfter($time);

        return $this;
    }
}

<?php

declare(strict_types=1);

namespace Larder\Cache;

use Larder\Computation;
use Larder\Store;
use Psr\Cache\CacheItemInterface;
use Psr\Log\LoggerAwareInterface;
use Psr\Log\LoggerInterface;
use Symfony\Component\Cache\Adapter\TagAwareAdapterInterface;
use Symfony\Component\Cache\CacheItem;
use Symfony\Component\Cache\Exception\InvalidArgumentException;
use Symfony\Component\Cache\ResettableInterface;
use Symfony\Contracts\Cache\TagAwareCacheInterface;

/**
 * A PSR-6 pool and a Symfony cache, with the store's own tags and its protection from stampedes.
 *
 * @psalm-import-type Entry from Entries
 */
final class Pool implements
    TagAwareAdapterInterface,
    TagAwareCacheInterface,
    NamespacedPool,
    LoggerAwareInterface,
    ResettableInterface
{
    /** The most that `-log()` of a random fraction can be. */
    private const LONGEST_LEAD = 44;

    private Entries $entries;
    private ?\Closure $callbackWrapper = null;

    /** @var array<string, true> */
    private array $computing = [];

    /**
     * @param string $namespace Pools with different ones share neither keys nor tags.
     * @param int $defaultLifetime In seconds, for items that set no expiry. With 0 they have none.
     * @param string $version Each one has its own keys. Clearing and tags reach all of them.
     */
    public function __construct(
        Store $store,
        string $namespace = '',
        private readonly int $defaultLifetime = 0,
        string $version = '',
    ) {
        $this->entries = new Entries($store, $namespace, $version);
    }

    /**
     * The key's value. On a miss one process runs the callback, and the others wait for its result.
     *
     * @param float|null $beta How eagerly to renew a value before it expires: 0 never does, and INF does now.
     * @param array<array-key, mixed>|null $metadata
     */
    public function get(string $key, callable $callback, ?float $beta = null, ?array &$metadata = null): mixed
    {
        if ($beta !== null && $beta < 0) {
            throw new InvalidArgumentException("The cache's \$beta is $beta; it must not be negative.");
        }
        $entry = $this->entries->read($key);
        if ($entry && $beta !== \INF) {
            $metadata = $entry[1] ?? [];
            if (!isset($metadata['ctime']) || !$this->isDueForRenewal($key, $entry, $beta ?? 1.0)) {
                return $entry[0];
            }
        }
        if ($entry === false) {
            // It cannot be rebuilt. Once it has gone, this is a miss like any other, and only one process computes.
            $this->entries->delete($key);
        }
        $entry = $this->compute($key, $callback, $entry ?: null, $entry || $beta === \INF, $beta ?? 1.0);
        $metadata = $entry[1] ?? [];

        return $entry[0];
    }

    public function getItem(mixed $key): CacheItem
    {
        $key = \is_string($key) ? $key : CacheItem::validateKey($key);

        return Items::fromEntry($key, $this->entries->read($key));
    }

    /**
     * @param array<mixed> $keys
     * @return \Generator<string, CacheItem>
     */
    public function getItems(array $keys = []): iterable
    {
        $keys = Keys::valid($keys);

        return Keys::pair($keys, array_map($this->getItem(...), $keys));
    }

    public function hasItem(mixed $key): bool
    {
        return $this->entries->has(CacheItem::validateKey($key));
    }

    public function save(CacheItemInterface $item): bool
    {
        return $item instanceof CacheItem
            && $this->entries->write($item->getKey(), Items::toEntry($item, $this->defaultLifetime));
    }

    /** Saves at once: a write costs less than keeping it for later would. */
    public function saveDeferred(CacheItemInterface $item): bool
    {
        return $this->save($item);
    }

    public function commit(): bool
    {
        return true;
    }

    public function delete(string $key): bool
    {
        return $this->entries->delete(CacheItem::validateKey($key));
    }

    public function deleteItem(mixed $key): bool
    {
        return $this->entries->delete(CacheItem::validateKey($key));
    }

    /** @param array<mixed> $keys */
    public function deleteItems(array $keys): bool
    {
        return $this->entries->deleteMany(Keys::valid($keys));
    }

    /** Takes constant time. With a prefix, it looks at every key of the store, and spares other versions'. */
    public function clear(string $prefix = ''): bool
    {
        return $this->entries->clear($prefix);
    }

    /** @param array<string|int|\Stringable> $tags */
    public function invalidateTags(array $tags): bool
    {
        $invalidated = true;
        foreach ($tags as $tag) {
            $invalidated = $this->entries->invalidate((string) $tag) && $invalidated;
        }

        return $invalidated;
    }

    /** A pool with keys of its own, which this one's `clear()` and tags also reach. */
    public function withSubNamespace(string $namespace): static
    {
        $pool = clone $this;
        $pool->entries = $this->entries->within(CacheItem::validateKey($namespace));
        $pool->computing = [];

        return $pool;
    }

    /** Symfony's hook for `early_expiration_message_bus`. Returns the previous wrapper. */
    public function setCallbackWrapper(?callable $callbackWrapper): callable
    {
        $previous = $this->callbackWrapper;
        $this->callbackWrapper = $callbackWrapper === null ? null : $callbackWrapper(...);

        return $previous ?? static fn (callable $callback, CacheItem $item, bool &$save): mixed
            => $callback($item, $save);
    }

    public function setLogger(LoggerInterface $logger): void
    {
        $this->entries->logger = $logger;
    }

    /** There is nothing to forget between requests. */
    public function reset(): void
    {
    }

    /**
     * Probabilistic early expiration, as in Symfony: the longer a value took, the sooner it is renewed. Here only one
     * process renews it, and none waits for that.
     *
     * @param Entry $entry
     */
    private function isDueForRenewal(string $key, array $entry, float $beta): bool
    {
        $expiry = $entry[1]['expiry'] ?? \INF;
        $left = $expiry - \microtime(true);
        $lead = $beta * ($entry[1]['ctime'] ?? 0) / 1000;

        return $left < $lead * self::LONGEST_LEAD
            && $left < $lead * -log(random_int(1, \PHP_INT_MAX) / \PHP_INT_MAX)
            && $this->entries->claimRenewal($key, $expiry);
    }

    /**
     * @param Entry|null $old
     * @return Entry
     */
    private function compute(string $key, callable $callback, ?array $old, bool $force, float $beta): array
    {
        $item = Items::fromEntry($key, $old);
        if (isset($this->computing[$key])) {
            // A callback that asks for its own key. Only the outer value is saved.
            $save = true;

            return [$callback($item, $save)];
        }

        $entry = null;
        $isInCallback = false;
        $produce = function (?Computation $computation) use ($key, $callback, $item, $beta, &$entry, &$isInCallback) {
            $this->computing[$key] = $isInCallback = $save = true;
            $start = \hrtime(true);
            try {
                $wrapper = $this->callbackWrapper;
                $item->set($wrapper ? $this->wrap($wrapper, $callback, $item, $save, $beta) : $callback($item, $save));
            } finally {
                unset($this->computing[$key]);
            }
            $entry = Items::toEntry($item, $this->defaultLifetime, 1 + (int) ((\hrtime(true) - $start) / 1e6));
            $isInCallback = false;
            if ($computation) {
                // Even the tags of a value that is not saved reach whatever is computed from it.
                $this->entries->describe($computation, $entry);
                if (!$save) {
                    $computation->discard();
                }
            }

            return $entry;
        };
        $this->entries->compute($key, $produce, $force, $isInCallback);

        // If another process has stored it, only `read()` refuses an object whose class this one lacks.
        return $entry ?? ($force
            ? $produce(null)
            : ($this->entries->read($key) ?: $this->compute($key, $callback, null, true, $beta)));
    }

    private function wrap(\Closure $wrapper, callable $callback, CacheItem $item, bool &$save, float $beta): mixed
    {
        // The metadata is set after the wrapper returns, so its hook for that has nothing to do.
        $setMetadata = static fn (): mixed => null;

        return $wrapper($callback, $item, $save, $this, $setMetadata, $this->entries->logger, $beta);
    }
}

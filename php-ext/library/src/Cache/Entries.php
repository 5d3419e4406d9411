<?php

declare(strict_types=1);

namespace Larder\Cache;

use Larder\Computation;
use Larder\Store;
use Psr\Log\LoggerInterface;
use Symfony\Component\Cache\CacheItem;

/**
 * One pool's share of a store. As the PSRs require, a failure is logged and becomes a miss or `false`.
 *
 * An entry is `[$value]` or `[$value, $metadata]`, under the key `pool/NAME:KEY`. It carries the tag `pool/NAME`, so
 * that clearing is one invalidation, and `pool/NAME#TAG` for each of its own.
 *
 * @internal
 * @psalm-type Metadata = array{expiry?: float, ctime?: int, tags?: array<array-key, string>}
 * @psalm-type Entry = array{0: mixed, 1?: Metadata}
 */
final class Entries
{
    public ?LoggerInterface $logger = null;

    private readonly string $tagPrefix;
    private string $prefix;

    /** The tag of this namespace. */
    private string $name;

    /** @var list<string> That tag, after those of the namespaces around it. */
    private array $names;

    public function __construct(private readonly Store $store, string $namespace, string $version = '')
    {
        $this->name = 'pool/' . rawurlencode($namespace);
        $this->names = [$this->name];
        $this->tagPrefix = "$this->name#";
        $this->prefix = $version === '' ? "$this->name:" : "$this->name@" . rawurlencode($version) . ':';
    }

    /** Other keys with the same tags. Clearing these entries clears those too. */
    public function within(string $namespace): self
    {
        $suffix = '/' . rawurlencode($namespace);
        $inner = clone $this;
        $inner->names[] = $inner->name .= $suffix;
        $inner->prefix = substr($this->prefix, 0, -1) . "$suffix:";

        return $inner;
    }

    /** @return Entry|false|null False for an entry that cannot be rebuilt, and null for none. */
    public function read(string $key): array|false|null
    {
        try {
            /** @var Entry|null $entry */
            $entry = $this->store->getIntact($this->prefix . $key);
        } catch (\Throwable $error) {
            $entry = $this->failed('read', $key, $error);
        }
        if (!$entry) {
            // Only a valid key can have been written, so a hit needs no check.
            CacheItem::validateKey($key);
        }

        return $entry;
    }

    public function has(string $key): bool
    {
        try {
            return $this->store->has($this->prefix . $key);
        } catch (\Throwable $error) {
            return $this->failed('check', $key, $error);
        }
    }

    /** @param Entry $entry */
    public function write(string $key, array $entry): bool
    {
        try {
            $this->store->set($this->prefix . $key, $entry, self::ttl($entry), $this->tags($entry));

            return true;
        } catch (\Throwable $error) {
            return $this->failed('save', $key, $error);
        }
    }

    /**
     * Runs `$produce` and stores its entry, while other processes that want the key wait. It is not run if another
     * process has stored the key, or the store fails.
     *
     * @param \Closure(Computation): Entry $produce It must call `describe()`, or discard the computation.
     * @param bool $isInCallback While `$produce` keeps this true, what it throws is passed on.
     */
    public function compute(string $key, \Closure $produce, bool $force, bool &$isInCallback): void
    {
        try {
            $this->store->compute($this->prefix . $key, $produce, $force);
        } catch (\Throwable $error) {
            if ($isInCallback) {
                throw $error;
            }
            $this->failed('save', $key, $error);
        }
    }

    /**
     * Gives a computation the expiry and the tags of its entry.
     *
     * @param Entry $entry
     */
    public function describe(Computation $computation, array $entry): void
    {
        if (!isset($entry[1])) {
            $computation->tag(...$this->names);

            return;
        }
        $computation->expireAfter(self::ttl($entry));
        $computation->tag(...$this->tags($entry));
    }

    /** True for only the first process that asks to renew the entry with this expiry. */
    public function claimRenewal(string $key, float $expiry): bool
    {
        try {
            return $this->store->add("$this->prefix$key@$expiry", 1, $expiry - \microtime(true) + 1);
        } catch (\Throwable $error) {
            return $this->failed('renew', $key, $error);
        }
    }

    public function delete(string $key): bool
    {
        try {
            $this->store->delete($this->prefix . $key);

            return true;
        } catch (\Throwable $error) {
            return $this->failed('delete', $key, $error);
        }
    }

    /** @param list<string> $keys */
    public function deleteMany(array $keys): bool
    {
        return !\in_array(false, array_map($this->delete(...), $keys), true);
    }

    public function clear(string $prefix = ''): bool
    {
        try {
            if ($prefix === '') {
                $this->store->invalidate($this->name);
            } else {
                $this->store->deletePrefix($this->prefix . $prefix);
            }

            return true;
        } catch (\Throwable $error) {
            return $this->failed('clear', $this->prefix . $prefix, $error);
        }
    }

    public function invalidate(string $tag): bool
    {
        try {
            $this->store->invalidate($this->tagPrefix . $tag);

            return true;
        } catch (\Throwable $error) {
            return $this->failed('invalidate', $tag, $error);
        }
    }

    /** @param Entry $entry */
    private static function ttl(array $entry): ?float
    {
        $expiry = $entry[1]['expiry'] ?? null;

        return $expiry === null ? null : $expiry - \microtime(true);
    }

    /**
     * @param Entry $entry
     * @return list<string>
     */
    private function tags(array $entry): array
    {
        $tags = $this->names;
        foreach ($entry[1]['tags'] ?? [] as $tag => $_) {
            $tags[] = $this->tagPrefix . $tag;
        }

        return $tags;
    }

    /** @return false */
    private function failed(string $verb, string $subject, \Throwable $error): bool
    {
        $context = ['key' => $subject, 'cause' => $error->getMessage(), 'exception' => $error];
        CacheItem::log($this->logger, "Failed to $verb \"{key}\": {cause}", $context);

        return false;
    }
}

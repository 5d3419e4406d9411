<?php

declare(strict_types=1);

namespace Larder\Cache;

use Larder\Store;
use Psr\Log\LoggerAwareInterface;
use Psr\Log\LoggerInterface;
use Psr\SimpleCache\CacheInterface;
use Symfony\Component\Cache\CacheItem;
use Symfony\Component\Cache\Exception\InvalidArgumentException;

/** A PSR-16 cache. It has the same entries as a `Pool` with the same namespace. */
final class SimpleCache implements CacheInterface, LoggerAwareInterface
{
    private readonly Entries $entries;

    /** @param int $defaultLifetime In seconds, for a `$ttl` of null. With 0 there is no expiry. */
    public function __construct(Store $store, string $namespace = '', private readonly int $defaultLifetime = 0)
    {
        $this->entries = new Entries($store, $namespace);
    }

    public function get(mixed $key, mixed $default = null): mixed
    {
        $entry = $this->entries->read(\is_string($key) ? $key : CacheItem::validateKey($key));

        return $entry ? $entry[0] : $default;
    }

    public function has(mixed $key): bool
    {
        return $this->entries->has(CacheItem::validateKey($key));
    }

    public function set(mixed $key, mixed $value, mixed $ttl = null): bool
    {
        return $this->write(CacheItem::validateKey($key), $value, $this->expiry($ttl));
    }

    public function delete(mixed $key): bool
    {
        return $this->entries->delete(CacheItem::validateKey($key));
    }

    public function clear(): bool
    {
        return $this->entries->clear();
    }

    /** @return iterable<string, mixed> */
    public function getMultiple(mixed $keys, mixed $default = null): iterable
    {
        $keys = Keys::valid(self::iterable($keys));

        return Keys::pair($keys, array_map(fn (string $key): mixed => $this->get($key, $default), $keys));
    }

    public function setMultiple(mixed $values, mixed $ttl = null): bool
    {
        $expiry = $this->expiry($ttl);
        $pairs = [];
        // @mago-expect analysis:mixed-assignment,mixed-assignment
        foreach (self::iterable($values) as $key => $value) {
            $pairs[] = [CacheItem::validateKey(\is_int($key) ? (string) $key : $key), $value];
        }
        $saved = true;
        foreach ($pairs as $pair) {
            $saved = $this->write($pair[0], $pair[1], $expiry) && $saved;
        }

        return $saved;
    }

    public function deleteMultiple(mixed $keys): bool
    {
        return $this->entries->deleteMany(Keys::valid(self::iterable($keys)));
    }

    public function setLogger(LoggerInterface $logger): void
    {
        $this->entries->logger = $logger;
    }

    private function write(string $key, mixed $value, ?float $expiry): bool
    {
        return $this->entries->write($key, $expiry === null ? [$value] : [$value, ['expiry' => $expiry]]);
    }

    private function expiry(mixed $ttl): ?float
    {
        return match (true) {
            $ttl === null => $this->defaultLifetime > 0 ? microtime(true) + $this->defaultLifetime : null,
            \is_int($ttl) => microtime(true) + $ttl,
            $ttl instanceof \DateInterval => floatval((new \DateTimeImmutable())->add($ttl)->format('U.u')),
            default => throw new InvalidArgumentException(
                'A TTL must be an integer, a DateInterval or null, not ' . get_debug_type($ttl) . '.',
            ),
        };
    }

    /** @return iterable<mixed, mixed> */
    private static function iterable(mixed $list): iterable
    {
        return is_iterable($list) ? $list : throw new InvalidArgumentException(
            'Keys and values must come as an array or a Traversable, not ' . get_debug_type($list) . '.',
        );
    }
}

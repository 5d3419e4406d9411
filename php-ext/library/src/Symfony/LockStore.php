<?php

declare(strict_types=1);

namespace Larder\Symfony;

use Larder\Store;
use Symfony\Component\Lock\BlockingStoreInterface;
use Symfony\Component\Lock\Exception\InvalidTtlException;
use Symfony\Component\Lock\Exception\LockConflictedException;
use Symfony\Component\Lock\Key;
use Symfony\Component\Lock\PersistingStoreInterface;
use Symfony\Component\Lock\Store\ExpiringStoreTrait;
use Symfony\Component\Lock\Store\StoreFactory;

/** Symfony's locks, in a store. A lock ends at its TTL, or with the request or process that took it. */
final class LockStore implements BlockingStoreInterface
{
    use ExpiringStoreTrait;

    public const DSN = 'larder';

    public function __construct(private readonly Store $store)
    {
    }

    /**
     * Symfony's `StoreFactory`, with one more DSN. It chooses at run time, since a DSN is often in the environment.
     *
     * @internal
     * @param \Closure(): LockStore $larder
     */
    public static function forDsn(object|string $connection, \Closure $larder): PersistingStoreInterface
    {
        // @mago-expect analysis:less-specific-argument
        return $connection === self::DSN ? $larder() : StoreFactory::createStore($connection);
    }

    public function save(Key $key): void
    {
        $this->acquire($key, ttl: null, wait: 0);
    }

    public function waitAndSave(Key $key): void
    {
        $this->acquire($key, ttl: null, wait: null);
    }

    public function putOffExpiration(Key $key, float $ttl): void
    {
        if (!($ttl > 0)) {
            throw new InvalidTtlException("A lock's TTL must be more than 0 seconds, not $ttl.");
        }
        $key->reduceLifetime($ttl);
        $this->acquire($key, $ttl, wait: 0);
    }

    public function delete(Key $key): void
    {
        $this->store->releaseLock((string) $key, self::token($key));
    }

    public function exists(Key $key): bool
    {
        return $this->store->holdsLock((string) $key, self::token($key));
    }

    private function acquire(Key $key, ?float $ttl, ?int $wait): void
    {
        if (!$this->store->acquireLock((string) $key, self::token($key), $ttl, $wait)) {
            throw new LockConflictedException();
        }
        $key->markUnserializable();
        $this->checkNotExpired($key);
    }

    private static function token(Key $key): string
    {
        if (!$key->hasState(self::class)) {
            $key->setState(self::class, random_bytes(16));
        }

        return (string) $key->getState(self::class);
    }
}

<?php

/**
 * The classes of the Larder extension, for editors and type checkers. Never include this file.
 *
 * APCu's functions and APCUIterator are left out, since those tools already know them.
 */

declare(strict_types=1);

namespace Larder;

/**
 * A store in shared memory, and its cache.
 *
 * A `$ttl` is in seconds: null never expires, and zero or less deletes the entry. Any method may throw a subclass of
 * `Larder\Exception`. A key of 1 MiB or more throws `ValueError` when it is written.
 */
final class Store
{
    private function __construct()
    {
    }

    /** The store that php.ini describes, which `apcu_*` also uses. */
    public static function default(): Store
    {
    }

    /**
     * Opens the store that processes share under this name, and creates it if it is missing.
     *
     * @param array<string, string|int|float|null> $options `size`, `directory`, `group`, `release`, `timeout`,
     *     `wait`, `remote` or `local_ttl`. Each one overrides its `larder.*` setting.
     */
    public static function open(string $name, array $options = []): Store
    {
    }

    /**
     * As `open()`, except that root creates a missing store for the OS user with the id `$owner`, and trusts one that
     * is theirs. For any other user it is `open()`.
     *
     * @param array<string, string|int|float|null> $options
     */
    public static function openFor(int $owner, string $name, array $options = []): Store
    {
    }

    /** A name that every release of an application shares. A trailing `releases/<id>` or `current` does not count. */
    public static function derivedName(string $application, string $environment, string $root): string
    {
    }

    /**
     * Makes an empty store that only this object reaches, here and in processes forked later.
     *
     * @param array<string, string|int|float|null> $options As for `open()`.
     */
    public static function temporary(array $options = []): Store
    {
    }

    /** A copy of the key's value, or `$default` on a miss. */
    public function get(string $key, mixed $default = null): mixed
    {
    }

    /**
     * As `get()`, but it never gives a `__PHP_Incomplete_Class`.
     *
     * @throws ValueException The value holds an object whose class cannot be loaded.
     */
    public function getIntact(string $key): mixed
    {
    }

    /** @internal The `unserialize_callback_func` of `getIntact()`. */
    public static function refuseClass(string $class): void
    {
    }

    public function has(string $key): bool
    {
    }

    /**
     * @param array<string|int> $tags Invalidating any of them makes the entry a miss.
     * @throws FullException The value cannot fit. The key's old entry is gone.
     */
    public function set(string $key, mixed $value, int|float|null $ttl = null, array $tags = []): void
    {
    }

    /**
     * Stores the value if the key is missing or expired, and says whether it did.
     *
     * @param array<string|int> $tags
     */
    public function add(string $key, mixed $value, int|float|null $ttl = null, array $tags = []): bool
    {
    }

    /**
     * Stores the value if the key is present, and says whether it did.
     *
     * @param array<string|int> $tags
     */
    public function replace(string $key, mixed $value, int|float|null $ttl = null, array $tags = []): bool
    {
    }

    /** Gives an entry a new time to live, and says whether the key was present. */
    public function touch(string $key, int|float|null $ttl = null): bool
    {
    }

    /** Says whether the key was present. */
    public function delete(string $key): bool
    {
    }

    /**
     * @param iterable<string|int> $keys
     * @return array<array-key, mixed> The hits, by key.
     */
    public function getMany(iterable $keys): array
    {
    }

    /**
     * Stores the values one by one. One that does not fit throws once the rest are stored, and any other fault at once.
     *
     * @param iterable<array-key, mixed> $values
     * @param array<string|int> $tags
     */
    public function setMany(iterable $values, int|float|null $ttl = null, array $tags = []): void
    {
    }

    /**
     * @param iterable<string|int> $keys
     * @return int How many were present.
     */
    public function deleteMany(iterable $keys): int
    {
    }

    /**
     * Adds to a counter atomically, and returns the sum. A missing key starts from 0 with `$ttl`; a present one keeps
     * its expiry.
     *
     * @throws CounterException The value is not an integer or a decimal string, or the sum overflows.
     */
    public function increment(string $key, int $by = 1, int|float|null $ttl = null): int
    {
    }

    /** Stores `$value`, keeping the expiry, if the key holds the same types, keys and values as `$expected`. */
    public function compareAndSwap(string $key, mixed $expected, mixed $value): bool
    {
    }

    /** @return list<string> The keys that start with `$prefix`, in no particular order. */
    public function keys(string $prefix = ''): array
    {
    }

    /** @return int How many entries were deleted. */
    public function deletePrefix(string $prefix): int
    {
    }

    /** @return int How many entries were deleted. */
    public function clear(): int
    {
    }

    /** @return array<string, int> Sizes and counters, for all processes together. */
    public function stats(): array
    {
    }

    /** @return list<string> What is wrong with the store's memory: nothing, when it is sound. */
    public function verify(): array
    {
    }

    /**
     * The key's value, which one process computes if it is missing. The others wait, or take the old value if it
     * expired at most `$stale` seconds ago.
     *
     * The entries and lists that `$compute` reads through this store become dependencies, misses included: changing one
     * makes this key a miss. If the store is too full or too busy to keep the value, it is returned all the same.
     *
     * @template T
     * @param callable(): T $compute
     * @param array<string|int> $tags
     * @return T
     */
    public function remember(
        string $key,
        callable $compute,
        int|float|null $ttl = null,
        int|float|null $stale = null,
        array $tags = [],
    ): mixed {
    }

    /**
     * Like `remember()`, for a callback that chooses the expiry and the tags as it runs. What it reads
     * makes no difference to the value, and a failure to store the value is thrown.
     *
     * @template T
     * @param callable(Computation): T $compute
     * @param bool $force Computes even if the key has a value.
     * @return T
     */
    public function compute(string $key, callable $compute, bool $force = false): mixed
    {
    }

    /** Makes a miss of every entry that has one of the tags, and of every value that is being computed with one. */
    public function invalidate(string ...$tags): void
    {
    }

    /**
     * Locks a session and reads it. Sessions are never evicted, and nothing lists them.
     *
     * @throws TimeoutException Others kept it locked for all of the `wait` setting.
     */
    public function session(string $id): Session
    {
    }

    /** Whether the session exists. It does not wait for the session's lock. */
    public function hasSession(string $id): bool
    {
    }

    /**
     * Takes a named lock until `$ttl` passes or the request ends. A token that holds it already gets the new `$ttl`.
     *
     * @param string $token Tells this holder from others in the same request.
     * @param int|float|null $wait How many seconds to wait for it. Null waits for ever.
     */
    public function acquireLock(string $name, string $token, int|float|null $ttl = null, int|float|null $wait = 0): bool
    {
    }

    /** @return bool False if the token does not hold the lock any more. */
    public function refreshLock(string $name, string $token, int|float|null $ttl): bool
    {
    }

    public function holdsLock(string $name, string $token): bool
    {
    }

    /** @return bool Whether the token held the lock. */
    public function releaseLock(string $name, string $token): bool
    {
    }

    /**
     * Makes a list, or replaces one atomically. If anything fails, the old list stays.
     *
     * @param iterable<mixed> $records Arrays, plain objects or scalars. A generator is read as it runs.
     * @param string|null $id The field that identifies a record. Without one, ids are 0, 1, 2 and so on.
     * @param array<array-key, mixed> $headers Anything to keep beside the records.
     * @param list<string>|null $fields The only fields that queries may name.
     * @throws \ValueError An id is missing or repeated.
     * @throws FullException The list cannot fit.
     */
    public function createList(
        string $name,
        iterable $records,
        ?string $id = null,
        int|float|null $ttl = null,
        array $headers = [],
        int $chunkSize = 1000,
        ?array $fields = null,
    ): RecordList {
    }

    /**
     * Finds a list, or has one process load it. The others wait, or use the old version if it expired at most `$stale`
     * seconds ago.
     *
     * @param callable(): iterable<mixed> $load
     * @param array<array-key, mixed> $headers
     * @param list<string>|null $fields
     */
    public function rememberList(
        string $name,
        callable $load,
        ?string $id = null,
        int|float|null $ttl = null,
        int|float|null $stale = null,
        array $headers = [],
        int $chunkSize = 1000,
        ?array $fields = null,
    ): RecordList {
    }

    public function list(string $name): ?RecordList
    {
    }

    /** @return array<array-key, array<string, int|float|string|null>> Each list's size, id and times, by its name. */
    public function lists(): array
    {
    }

    /** Redis's data structures, which have keys of their own. */
    public function structures(): Structures
    {
    }
}

/** The parent of all Larder's exceptions. */
class Exception extends \RuntimeException
{
}

/** A setting or an option has an unknown name or a bad value. */
class SettingException extends Exception
{
}

/** The list has been dropped or has expired. */
class NotFoundException extends Exception
{
}

/** The store belongs to another user, or to a release of Larder with another layout. */
class AccessException extends Exception
{
}

/** A stopped process held a lock for longer than `timeout`. Nothing was changed. */
class TimeoutException extends Exception
{
}

/** The remote server is down or slow. A write may or may not have reached it. */
class UnavailableException extends Exception
{
}

/** There is no room. A key's old entry is gone; a list stays as it was. */
class FullException extends Exception
{
}

/** A command on the structures was refused. The message is Redis's, such as `WRONGTYPE …`. */
class CommandException extends Exception
{
}

/** A counter's key holds something else, or the counter would overflow. */
class CounterException extends Exception
{
}

/** The value cannot be stored, as a resource cannot. The key's old entry stays. */
class ValueException extends Exception
{
}

/** Shared memory holds bytes that Larder did not write. */
class DamagedException extends Exception
{
}

/** The operating system refused a call. */
class SystemException extends Exception
{
}

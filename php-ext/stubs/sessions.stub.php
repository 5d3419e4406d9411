<?php

/** Sessions, for editors and type checkers. Never include this file. */

declare(strict_types=1);

namespace Larder;

/**
 * A locked session, from `Store::session()`.
 *
 * It is unlocked by `close()`, when the object is freed, when the request ends, and when the process dies.
 */
final class Session
{
    private function __construct()
    {
    }

    public function id(): string
    {
    }

    /** @return string|null Null if there is no such session, or once it is closed. */
    public function read(): ?string
    {
    }

    /**
     * Stores the data for `$ttl` seconds. If it is unchanged, only the expiry moves.
     *
     * @throws FullException It does not fit. The old data stays.
     * @throws \ValueError The session is closed.
     */
    public function write(string $data, int|float $ttl): void
    {
    }

    /** Removes the session. It stays locked. */
    public function destroy(): void
    {
    }

    public function close(): void
    {
    }
}

<?php

/** Part of the Larder extension, for editors and type checkers. Never include this file. */

declare(strict_types=1);

namespace Larder;

/** What the callback of `Store::compute()` decides about its value as it runs. */
final class Computation
{
    private function __construct()
    {
    }

    /** Sets the time to live, in seconds. Without one the value never expires. */
    public function expireAfter(int|float|null $ttl): void
    {
    }

    /** Tags the value. It is not served if one of the tags has been invalidated since the callback began. */
    public function tag(string ...$tags): void
    {
    }

    /** Returns the value to the caller without storing it. */
    public function discard(): void
    {
    }
}

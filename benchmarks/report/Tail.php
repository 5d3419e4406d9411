<?php

declare(strict_types=1);

namespace Larder\Report;

/** The 99.9th percentile of calls that were timed one by one. */
final class Tail
{
    public function __construct(public readonly float $p999, public readonly int $calls)
    {
    }

    /** With fewer than a thousand calls it is only the slowest of them. */
    public function isPercentile(): bool
    {
        return $this->calls >= 1000;
    }
}

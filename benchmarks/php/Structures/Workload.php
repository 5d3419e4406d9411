<?php

declare(strict_types=1);

namespace Larder\Bench\Structures;

/** Some data, and the commands to time on it. */
final class Workload
{
    /**
     * @param \Closure(int): list<string|int> $fill the command that adds the nth element
     * @param array<string, \Closure(\Larder\Structures|\Redis, int): mixed> $loops each makes that many calls,
     *     spelt alike in phpredis, and gives the last reply
     */
    public function __construct(
        public readonly string $name,
        public readonly int $count,
        public readonly \Closure $fill,
        public readonly array $loops = [],
    ) {
    }

    public function isLarge(): bool
    {
        return $this->count > 1000;
    }
}

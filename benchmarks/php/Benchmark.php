<?php

declare(strict_types=1);

namespace Larder\Bench;

/** One row of the table. */
final class Benchmark
{
    /**
     * @param \Closure(): (\Closure(int): void) $prepare returns the loop to time
     * @param (\Closure(): (\Closure(int): void))|null $preparePeer when the peer needs other calls
     * @param array<string, string> $settings php.ini settings for both sides
     */
    public function __construct(
        public readonly string $name,
        public readonly \Closure $prepare,
        public readonly ?float $target = null,
        public readonly Peer $peer = Peer::Apcu,
        public readonly bool $net = false,
        public readonly int $processes = 1,
        public readonly bool $namedStore = false,
        public readonly ?\Closure $preparePeer = null,
        public readonly array $settings = [],
    ) {
    }
}

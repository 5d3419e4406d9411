<?php

declare(strict_types=1);

namespace Larder\Bench;

use Larder\Report\Samples;

/** Larder or one of its peers in a comparison, and its results. */
final class Side
{
    /** @var list<float> calls a second, for each round */
    public array $rates = [];

    /** @param \Closure(int): float $run runs for that many nanoseconds, and gives the calls a second */
    public function __construct(public readonly string $label, private readonly \Closure $run)
    {
    }

    /** @param \Closure(int): void $loop makes that many calls, in this process */
    public static function ofLoop(string $label, \Closure $loop): self
    {
        return new self($label, (new Stopwatch($loop))->callsPerSecond(...));
    }

    /**
     * Runs the sides in turn, round after round, so that the machine's moods hit all alike.
     *
     * @param array<Side> $sides
     */
    public static function interleave(array $sides, int $roundMs, int $rounds = 31): void
    {
        foreach ($sides as $side) {
            ($side->run)(2 * $roundMs * 1_000_000);
        }
        for ($round = 0; $round < $rounds; ++$round) {
            foreach ($sides as $side) {
                $side->rates[] = ($side->run)($roundMs * 1_000_000);
            }
            $sides = array_reverse($sides);
        }
    }

    public function medianRate(): float
    {
        return (new Samples($this->rates))->median;
    }

    /** @return list<float> */
    public function nanoseconds(): array
    {
        return array_map(static fn (float $rate): float => 1e9 / $rate, $this->rates);
    }
}

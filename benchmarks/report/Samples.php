<?php

declare(strict_types=1);

namespace Larder\Report;

/** One side's results, one for each round. */
final class Samples
{
    public readonly float $median;

    /** Half the range of the middle half of the rounds, as a share of the median. */
    public readonly float $spread;

    /** @param list<int|float> $values */
    public function __construct(array $values)
    {
        sort($values);
        $this->median = self::quantile($values, 0.5);
        $range = self::quantile($values, 0.75) - self::quantile($values, 0.25);
        $this->spread = $range > 0 ? fdiv($range / 2, $this->median) : 0.0;
    }

    /** @param list<int|float> $sorted */
    private static function quantile(array $sorted, float $share): float
    {
        $position = (count($sorted) - 1) * $share;
        $below = $sorted[(int) floor($position)];

        return $below + ($sorted[(int) ceil($position)] - $below) * ($position - floor($position));
    }
}

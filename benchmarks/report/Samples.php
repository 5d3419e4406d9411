<?php

declare(strict_types=1);

namespace Larder\Report;

/** One side's results, one for each round. */
final class Samples
{
    public readonly float $median;

    /** Half the range of the middle half of the rounds, as a share of the median. */
    public readonly float $spread;

    /** @var list<int|float> private, since the JSON report gives only the summary */
    private readonly array $rounds;

    /** @param list<int|float> $values */
    public function __construct(array $values)
    {
        $this->rounds = $values;
        sort($values);
        $this->median = self::quantile($values, 0.5);
        $range = self::quantile($values, 0.75) - self::quantile($values, 0.25);
        $this->spread = $range > 0 ? fdiv($range / 2, $this->median) : 0.0;
    }

    /** The median of each round's own ratio, in which a slow spell that hit both sides cancels out. */
    public function over(self $other, float $overhead): float
    {
        $ratios = [];
        foreach ($this->rounds as $round => $value) {
            $divisor = $other->rounds[$round] ?? throw new \LogicException('The sides ran unequal rounds.');
            $ratios[] = fdiv($value - $overhead, $divisor - $overhead);
        }

        return (new self($ratios))->median;
    }

    /** @param list<int|float> $sorted */
    private static function quantile(array $sorted, float $share): float
    {
        $position = (count($sorted) - 1) * $share;
        $below = $sorted[(int) floor($position)];

        return $below + ($sorted[(int) ceil($position)] - $below) * ($position - floor($position));
    }
}

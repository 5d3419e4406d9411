<?php

declare(strict_types=1);

namespace Larder\Survey;

/** The time of each call that one side made. */
final class Timings
{
    /** A round's first calls pay for the other side's turn, which emptied the processor's caches. */
    private const WARMING_SHARE = 0.05;

    /** @var list<int> */
    private array $calls = [];

    /** @var list<int> */
    private array $roundMedians = [];

    public function __construct(public readonly string $label)
    {
    }

    /** @param list<int> $times */
    public function addRound(array $times): void
    {
        $warm = array_slice($times, (int) (count($times) * self::WARMING_SHARE));
        $this->roundMedians[] = self::percentile($warm, 500);
        array_push($this->calls, ...$warm);
    }

    public function median(): int
    {
        return self::percentile($this->roundMedians, 500);
    }

    /** @return array<string, mixed> as the report reads them */
    public function fields(string $side): array
    {
        $tail = ['p999' => self::percentile($this->calls, 999), 'calls' => count($this->calls)];

        return [$side => $this->roundMedians, "{$side}_tail" => $tail];
    }

    /** @param list<int> $times */
    private static function percentile(array $times, int $thousandths): int
    {
        sort($times);

        return $times[(int) ceil(count($times) * $thousandths / 1000) - 1];
    }
}

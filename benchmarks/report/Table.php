<?php

declare(strict_types=1);

namespace Larder\Report;

/** Prints each row as it arrives, so the columns have fixed widths. */
final class Table
{
    /** Negative widths align left. */
    private const WIDTHS = [-42, 15, 15, 7, 7, 10, -6, 0];

    private const SCALES = [
        'ns' => [1000, ['ns', 'µs', 'ms', 's']],
        'ops/s' => [1000, ['/s', 'k/s', 'M/s']],
        'bytes' => [1024, ['B', 'KB', 'MB', 'GB']],
    ];

    private ?string $group = null;

    public function print(Row $row): void
    {
        if ($row->group !== $this->group) {
            echo $this->group === null ? '' : "\n";
            self::printLine([$row->group, 'Peer', 'Larder', 'Ratio', 'Net', 'Target', '', 'Against']);
            $this->group = $row->group;
        }
        $call = $row->overhead === null ? '' : ', empty call ' . self::quantity($row->overhead, $row->unit);
        self::printLine([
            "  $row->name",
            self::samples($row->peer, $row->unit),
            self::samples($row->larder, $row->unit),
            self::ratio($row->grossRatio()),
            self::ratio($row->netRatio()),
            self::target($row),
            match ($row->isMet()) {
                true => 'met',
                false => 'MISSED',
                null => '',
            },
            ($row->peerName ?? '') . $call,
        ]);
    }

    /** @param list<Row> $rows */
    public function printFooter(array $rows): void
    {
        $judged = array_filter($rows, static fn (Row $row): bool => $row->isMet() !== null);
        $met = array_filter($judged, static fn (Row $row): bool => $row->isMet() === true);
        echo "\nMedians of the rounds, ± half their interquartile range. Net takes an empty call from both sides.\n";
        printf("Targets met: %d of %d.\n", count($met), count($judged));
    }

    /** @param list<string> $cells */
    private static function printLine(array $cells): void
    {
        $line = '';
        foreach ($cells as $column => $cell) {
            $width = self::WIDTHS[$column] ?? 0;
            $padding = str_repeat(' ', max(0, abs($width) - (int) iconv_strlen($cell, 'UTF-8')));
            $line .= ($width < 0 ? $cell . $padding : $padding . $cell) . ' ';
        }
        echo rtrim($line), "\n";
    }

    private static function target(Row $row): string
    {
        if ($row->limit !== null) {
            return ($row->higherIsBetter ? '≥ ' : '≤ ') . self::quantity($row->limit, $row->unit);
        }

        return $row->target === null ? '' : $row->target . '×' . ($row->overhead === null ? '' : ' net');
    }

    private static function samples(?Samples $samples, string $unit): string
    {
        if ($samples === null) {
            return '';
        }
        $spread = '±' . round($samples->spread * 100) . '%';

        return sprintf('%s %-5s', self::quantity($samples->median, $unit), $spread);
    }

    private static function ratio(?float $ratio): string
    {
        return $ratio === null ? '' : self::threeDigits($ratio) . '×';
    }

    private static function quantity(float $value, string $unit): string
    {
        [$step, $names] = self::SCALES[$unit] ?? [1, [$unit]];
        while (count($names) > 1 && $value >= $step) {
            $value /= $step;
            array_shift($names);
        }

        return self::threeDigits($value) . ' ' . implode('', array_slice($names, 0, 1));
    }

    public static function threeDigits(float $value): string
    {
        return number_format($value, match (true) {
            $value < 10 => 2,
            $value < 100 => 1,
            default => 0,
        });
    }
}

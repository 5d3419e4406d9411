<?php

declare(strict_types=1);

namespace Larder\Report;

/** Prints each row as it arrives, so the columns have fixed widths. */
final class Table
{
    /** Negative widths align left. */
    private const WIDTHS = [-42, 15, 15, 7, 7, 10, -6, 0];
    private const SURVEY_WIDTHS = [-58, 15, 9, 15, 9, 8, 0];
    private const WORST_TAILS = 15;

    private const SCALES = [
        'ns' => [1000, ['ns', 'µs', 'ms', 's']],
        'ops/s' => [1000, ['/s', 'k/s', 'M/s']],
        'bytes' => [1024, ['B', 'KB', 'MB', 'GB']],
    ];

    private ?string $group = null;

    public function print(Row $row): void
    {
        $isSurvey = $row->larderTail !== null;
        if ($row->group !== $this->group) {
            echo $this->group === null ? '' : "\n";
            $this->group = $row->group;
            if ($isSurvey) {
                self::printSurveyHeading($row->group);
            } else {
                self::printLine(self::WIDTHS, [$row->group, 'Peer', 'Larder', 'Ratio', 'Net', 'Target', '', 'Against']);
            }
        }
        if ($isSurvey) {
            self::printSurveyRow($row->name, $row);
        } else {
            self::printRow($row);
        }
    }

    /** @param list<Row> $rows */
    public function printFooter(array $rows): void
    {
        $surveyed = array_values(array_filter($rows, static fn (Row $row): bool => $row->larderTail !== null));
        if ($surveyed !== []) {
            self::printSummary($surveyed);
        }
        $judged = array_filter($rows, static fn (Row $row): bool => $row->isMet() !== null);
        $met = array_filter($judged, static fn (Row $row): bool => $row->isMet() === true);
        echo "\nMedians of the rounds, ± half their interquartile range. Net takes an empty call from both sides.\n";
        printf("Targets met: %d of %d.\n", count($met), count($judged));
    }

    private static function printRow(Row $row): void
    {
        $call = $row->overhead === null ? '' : ', empty call ' . self::quantity($row->overhead, $row->unit);
        self::printLine(self::WIDTHS, [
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
    private static function printSummary(array $rows): void
    {
        $lost = array_filter($rows, static fn (Row $row): bool => ($row->grossRatio() ?? 1.0) < 1.0);
        usort($lost, static fn (Row $a, Row $b): int => ($a->grossRatio() ?? 0.0) <=> ($b->grossRatio() ?? 0.0));
        $tailed = array_filter($rows, static fn (Row $row): bool => $row->tailRatio() !== null);
        usort($tailed, static fn (Row $a, Row $b): int => ($b->tailRatio() ?? 0.0) <=> ($a->tailRatio() ?? 0.0));
        $lists = [
            'The peer wins ' . count($lost) . ' rows' => $lost,
            'The worst tails, for their medians' => array_slice($tailed, 0, self::WORST_TAILS),
        ];
        foreach (array_filter($lists) as $heading => $list) {
            echo "\n";
            self::printSurveyHeading($heading);
            foreach ($list as $row) {
                self::printSurveyRow(str_replace('Survey, ', '', $row->group) . ": $row->name", $row);
            }
        }
        echo "\np99.9 is the 99.9th percentile. A * marks the slowest of fewer than 1,000 calls.\n";
    }

    private static function printSurveyHeading(string $heading): void
    {
        self::printLine(self::SURVEY_WIDTHS, [$heading, 'Peer', 'p99.9', 'Larder', 'p99.9', 'Ratio', 'Against']);
    }

    private static function printSurveyRow(string $name, Row $row): void
    {
        self::printLine(self::SURVEY_WIDTHS, [
            "  $name",
            self::samples($row->peer, $row->unit),
            self::tail($row->peerTail, $row->unit),
            self::samples($row->larder, $row->unit),
            self::tail($row->larderTail, $row->unit),
            self::ratio($row->grossRatio()),
            $row->peerName ?? '',
        ]);
    }

    /**
     * @param list<int> $widths
     * @param list<string> $cells
     */
    private static function printLine(array $widths, array $cells): void
    {
        $line = '';
        foreach ($cells as $column => $cell) {
            $width = $widths[$column] ?? 0;
            $padding = str_repeat(' ', max(0, abs($width) - (int) iconv_strlen($cell, 'UTF-8')));
            $line .= ($width < 0 ? $cell . $padding : $padding . $cell) . ' ';
        }
        echo rtrim($line), "\n";
    }

    private static function tail(?Tail $tail, string $unit): string
    {
        return $tail === null ? '' : self::quantity($tail->p999, $unit) . ($tail->isPercentile() ? ' ' : '*');
    }

    private static function target(Row $row): string
    {
        if ($row->limit !== null) {
            return ($row->higherIsBetter ? '≥ ' : '≤ ') . self::quantity($row->limit, $row->unit);
        }

        return $row->target === null ? '' : round($row->target, 2) . '×' . ($row->overhead === null ? '' : ' net');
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

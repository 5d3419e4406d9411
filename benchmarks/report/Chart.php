<?php

declare(strict_types=1);

namespace Larder\Report;

/** Draws the headline ratios as an SVG, on a logarithmic scale. */
final class Chart
{
    /** The start of a row's group, its name, part of its peer's name, and its label. Unmeasured rows are left out. */
    private const HEADLINES = [
        ['PHP cache', 'fetch a 100-byte string', '', 'apcu_fetch, a short string'],
        ['PHP cache', 'store a 100-byte string', '', 'apcu_store, a short string'],
        ['PHP cache', 'fetch 100 rows', '', 'apcu_fetch, 100 rows, decoded'],
        ['PHP cache', 'repeated fetch of 100 rows', '', 'apcu_fetch, 100 rows, zero-copy'],
        ['PHP cache', 'whole request: read 10,000 rows, print ten', '', 'A request that reads 10,000 rows'],
        ['Symfony', 'Symfony get(), a row, 2 tags', '', 'Symfony, get() of a tagged row'],
        ['PHP sessions', 'read and write a 200-byte session', 'files in', 'A PHP session, read and written'],
        ['Rails', 'read a 100-byte string', '', 'Rails.cache.read, a short string'],
        ['Rails', 'write a row', '', 'Rails.cache.write, a row'],
        ['PHP lists', 'search', 'chunks in APCu', 'Search 50,000 records'],
        ['PHP lists', 'search', 'best index', 'Search 50,000 records'],
        ['PHP structures', 'ZINCRBY, a sorted set of 1M', '', 'ZINCRBY among a million'],
        ['Several hosts', 'read a copy of a row', 'phpredis', 'Several hosts, read a row'],
    ];

    private const WIDTH = 860;
    private const LINE = 26;
    private const TOP = 34;
    private const BARS_START = 290;
    private const PIXELS_PER_DECADE = 105;
    private const DECADES = 3;

    /** @param list<Row> $rows */
    public static function draw(array $rows): string
    {
        $bars = '';
        $y = self::TOP;
        foreach (self::HEADLINES as [$group, $name, $peer, $label]) {
            foreach ($rows as $row) {
                $isPeer = str_contains($row->peerName ?? '', $peer);
                if ($row->name === $name && str_starts_with($row->group, $group) && $isPeer) {
                    $bars .= self::bar($y, $label, $row);
                    $y += self::LINE;
                    break;
                }
            }
        }
        $size = sprintf('viewBox="0 0 %d %d" width="%1$d"', self::WIDTH, $y + 8);

        return "<svg xmlns=\"http://www.w3.org/2000/svg\" $size font-family=\"sans-serif\" font-size=\"13\">\n"
            . "<title>How many times as fast Larder is as each peer</title>\n"
            . "<rect width=\"100%\" height=\"100%\" rx=\"6\" fill=\"#fff\"/>\n"
            . self::text(self::BARS_START - 24, 20, 'Times as fast as the peer', 'text-anchor="end" font-weight="bold"')
            . self::scale($y) . $bars . "</svg>\n";
    }

    private static function scale(int $bottom): string
    {
        $scale = '';
        for ($decade = 0; $decade <= self::DECADES; ++$decade) {
            $x = self::BARS_START + $decade * self::PIXELS_PER_DECADE;
            $scale .= sprintf("<path d=\"M%d 26V%d\" stroke=\"#d8dee4\"/>\n", $x, $bottom);
            $scale .= self::text($x, 20, number_format(10 ** $decade) . '×', 'text-anchor="middle" fill="#59636e"');
        }

        return $scale;
    }

    private static function bar(int $y, string $label, Row $row): string
    {
        $ratio = $row->grossRatio() ?? 1.0;
        $length = (int) round(log10($ratio) * self::PIXELS_PER_DECADE);
        $shape = sprintf('x="%d" y="%d" width="%d" height="16"', self::BARS_START + min($length, 0), $y, abs($length));
        $figure = Table::threeDigits($ratio) . '×  ' . ($row->peerName ?? '');

        return self::text(self::BARS_START - 24, $y + 13, $label, 'text-anchor="end"')
            . "<rect $shape fill=\"#2f7d5b\"/>\n"
            . self::text(self::BARS_START + max($length, 0) + 6, $y + 13, $figure, 'xml:space="preserve"');
    }

    private static function text(int $x, int $y, string $text, string $style): string
    {
        return "<text x=\"$x\" y=\"$y\" $style>" . htmlspecialchars($text, ENT_XML1) . "</text>\n";
    }
}

<?php

// Reads one JSON row a line from the benchmarks (see docs/testing.md), and prints the verdicts.

declare(strict_types=1);

namespace Larder\Report;

require __DIR__ . '/Samples.php';
require __DIR__ . '/Tail.php';
require __DIR__ . '/Row.php';
require __DIR__ . '/Table.php';
require __DIR__ . '/Chart.php';

$options = (array) getopt('', ['json', 'chart:']);
$table = isset($options['json']) ? null : new Table();
$rows = [];
while (($line = fgets(STDIN)) !== false) {
    $rows[] = $row = Row::fromJson($line);
    $table?->print($row);
}
if ($rows === []) {
    fwrite(STDERR, "error: nothing was measured. Check the row names that you gave.\n");
    exit(1);
}
$chart = $options['chart'] ?? null;
if (is_string($chart) && file_put_contents($chart, Chart::draw($rows)) === false) {
    exit(1);
}
if ($table === null) {
    echo json_encode($rows, JSON_PRETTY_PRINT | JSON_UNESCAPED_UNICODE | JSON_UNESCAPED_SLASHES), "\n";
} else {
    $table->printFooter($rows);
}

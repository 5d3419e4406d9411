<?php

// `lists.php [ROW…]`, with APCu, Larder and SQLite loaded: prints a JSON line for each list benchmark
// whose name contains one of the ROWs.

declare(strict_types=1);

namespace Larder\Bench;

require __DIR__ . '/autoload.php';

/** @var list<string> $argv */
$output = new Output(array_slice($argv, 1));
if (ini_get('larder.images') === 'off') {
    Lists\Basics::runDecoded($output);
    exit;
}
(new Lists\Basics($output))->run();
foreach (['5k' => 5_000, '50k' => 50_000, '1M' => 1_000_000] as $label => $count) {
    (new Lists\ShapeComparison($output, $label, $count))->run();
}

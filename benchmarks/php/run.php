<?php

// `run.php LARDER_SO APCU_SO STORE_DIRECTORY CORE [ROW…]`: prints a JSON line for each benchmark whose name
// contains one of the ROWs.

declare(strict_types=1);

namespace Larder\Bench;

require __DIR__ . '/autoload.php';

/** @var list<string> $argv */
[, $larder, $apcu, $directory, $core] = $argv;
$output = new Output(array_slice($argv, 5));
foreach (Catalog::groups() as $group => $benchmarks) {
    foreach ($benchmarks as $benchmark) {
        if ($output->wants($benchmark->name)) {
            $output->write($group, (new Comparison($benchmark, $larder, $apcu, $directory, $core))->measure());
        }
    }
}

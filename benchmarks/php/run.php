<?php

// `run.php LARDER_SO APCU_SO STORE_DIRECTORY [ROW…]`: prints a JSON line for each benchmark whose name
// contains one of the ROWs.

declare(strict_types=1);

namespace Larder\Bench;

require __DIR__ . '/autoload.php';
require __DIR__ . '/../report/Samples.php';

/** @var list<string> $argv */
[, $larder, $apcu, $directory] = $argv;
$wanted = array_slice($argv, 4) ?: [''];
foreach (Catalog::groups() as $group => $benchmarks) {
    foreach ($benchmarks as $benchmark) {
        if (array_filter($wanted, static fn (string $part): bool => str_contains($benchmark->name, $part)) !== []) {
            $row = (new Comparison($benchmark, $larder, $apcu, $directory))->measure();
            echo json_encode(['group' => $group] + $row, JSON_THROW_ON_ERROR), "\n";
        }
    }
}

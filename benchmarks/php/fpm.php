<?php

// `fpm.php LARDER_SO APCU_SO [ROW…]`: prints a JSON line for each benchmark on PHP-FPM whose name contains one of
// the ROWs.

declare(strict_types=1);

namespace Larder\Bench;

require __DIR__ . '/autoload.php';
require __DIR__ . '/../../php-ext/tests/autoload.php';

/** @var list<string> $argv */
[, $larder, $apcu] = $argv;
$output = new Output(array_slice($argv, 3));
$requests = new Images\Requests($larder, $apcu);
$benchmarks = [
    'fetch 100 rows once a request' => fn () => $requests->fetch(Values::rows(100), 50),
    'fetch 10,000 rows once a request' => fn () => $requests->fetch(Values::rows(10_000), 1000),
    'fetch a 500 KB string once a request' => fn () => $requests->fetch(Values::text(500_000), 50),
    // The floor for those three: what any first call costs in a worker that has just woken up.
    'fetch a 10-byte string once a request' => fn () => $requests->fetch(Values::text(10), null),
    'whole request: read 10,000 rows, print ten' => $requests->wholeRequest(...),
    'memory of 16 workers that hold 10,000 rows' => $requests->memory(...),
    'hit rate of a full, churning store' => $requests->hitRate(...),
];
foreach ($benchmarks as $name => $measure) {
    if ($output->wants($name)) {
        $output->write('PHP cache, on PHP-FPM', ['name' => $name] + $measure());
    }
}

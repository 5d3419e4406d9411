<?php

// One side of a benchmark: `worker.php NAME larder|peer|empty PROCESSES`. Prints its version when it is
// ready, then answers each line of input, a duration in nanoseconds, with the calls a second that it made.

declare(strict_types=1);

namespace Larder\Bench;

require __DIR__ . '/autoload.php';

/** @var list{string, string, string, string} $argv */
[, $name, $side, $processes] = $argv;
$benchmark = array_column(array_merge(...array_values(Catalog::groups())), null, 'name')[$name];
$stopwatch = new Stopwatch(match ($side) {
    'empty' => Loops::emptyCall(),
    'peer' => ($benchmark->preparePeer ?? $benchmark->prepare)(),
    default => ($benchmark->prepare)(),
});

// Forked, since that is the only way in which APCu shares its cache.
$partners = [];
for ($started = 1; $started < (int) $processes; ++$started) {
    $partners[] = $stopwatch->fork();
}
echo phpversion('apcu'), "\n";
$stopwatch->serve(STDIN, STDOUT, $partners);

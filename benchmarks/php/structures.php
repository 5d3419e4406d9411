<?php

// `structures.php [ROW…]`, with Larder and phpredis loaded and a server at REDIS_SOCKET: prints a JSON line for each
// benchmark whose name contains one of the ROWs.

declare(strict_types=1);

namespace Larder\Bench;

require __DIR__ . '/autoload.php';

/** @var list<string> $argv */
$duel = new Structures\Duel(new Output(array_slice($argv, 1)), (string) getenv('REDIS_SOCKET'));
foreach (Structures\Workloads::all() as $workload) {
    $duel->run($workload);
}

<?php

// `remote.php FOLDER [ROW…]`, with Larder, phpredis and php-memcached loaded: starts servers, and prints a JSON line
// for each benchmark of several hosts whose name contains one of the ROWs.

declare(strict_types=1);

namespace Larder\Bench;

require __DIR__ . '/autoload.php';

/** @var list<string> $argv */
$output = new Output(array_slice($argv, 2));
$fleet = new Remote\Fleet($argv[1]);
try {
    (new Remote\Calls($output, $fleet))->run();
    (new Remote\MemcachedCalls($output, $fleet))->run();
    (new Remote\Invalidations($output, $fleet))->run();
} finally {
    $fleet->stop();
}

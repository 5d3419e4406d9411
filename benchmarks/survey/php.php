<?php

// `php.php larder|peers|serializer`: the worker for PHP. The last offers only APCu's rows whose speed depends on its
// serializer.

declare(strict_types=1);

namespace Larder\Survey;

require __DIR__ . '/autoload.php';

/** @var list<string> $argv */
$worker = new Worker(isPeer: $argv[1] !== 'larder');
$worker->offer('Survey, PHP: %s', '', static fn () => null, [
    'the clock and an empty call' => new Operation(static fn () => null, null),
]);
$cache = new Php\Cache($worker);
$cache->offerValues();
if ($argv[1] !== 'serializer') {
    $cache->offerTheRest();
    (new Php\Leases($worker))->offer();
    (new Php\Structures($worker))->offer();
    (new Php\Lists($worker))->offer();
}
$worker->serve();

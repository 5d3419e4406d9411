<?php

// Usage: php library.php STORE DIRECTORY, in a project that requires larder/library.

declare(strict_types=1);

require getcwd() . '/vendor/autoload.php';

$store = Larder\Store::open($argv[1], ['directory' => $argv[2], 'size' => '16M']);
$pool = new Larder\Cache\Pool($store, 'people');
$run = $store->increment('runs');

printf("run %d: %s\n", $run, $pool->get('adult', fn () => $run === 1 ? 'Mario' : 'computed again'));

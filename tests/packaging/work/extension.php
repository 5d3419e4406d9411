<?php

// Usage: php extension.php STORE DIRECTORY

declare(strict_types=1);

$store = Larder\Store::open($argv[1], ['directory' => $argv[2], 'size' => '16M']);
$people = $store->rememberList('people', fn () => [['name' => 'Mario', 'age' => 40], ['name' => 'Ann', 'age' => 9]]);
apcu_store('adult', $people->query()->addCriteria('age', 18, '>')->getFirstResult());

printf("run %d: %s\n", $store->increment('runs'), apcu_fetch('adult')['name']);

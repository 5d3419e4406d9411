<?php

// The variables that the pages' PHP takes for granted.

declare(strict_types=1);

require __DIR__ . '/functions.php';

$store = Larder\Store::open('shop');
$rows = load();
$product = ['title' => 'Tea'];
[$id, $token, $etag] = ['3f9a', 'mine', 'v1'];
apcu_store('routes', ['/' => 'HomeController']);

$logger = new Monolog\Logger('shop');
$catalogCache = new Larder\Cache\Pool($store, 'catalog');
$response = new Symfony\Component\HttpFoundation\Response();
$pages = new Larder\Symfony\HttpCacheStore($store);

class_alias(Symfony\Contracts\Cache\ItemInterface::class, 'ItemInterface');

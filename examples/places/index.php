<?php

// Searches 50,000 places with no database. Run it with `scripts/demo --serve`.

declare(strict_types=1);

namespace Places;

use Larder\Store;

require __DIR__ . '/Directory.php';
require __DIR__ . '/Search.php';

// One process loads the list. When it expires, the others go on with the old one while that happens again.
$places = Store::default()->rememberList('places', Directory::load(...), id: 'id', ttl: 3600, stale: 60);
$search = new Search($_GET);

$started = microtime(true);
$page = $search->apply($places->query())->getPage(facets: array_keys(Search::DROPDOWNS));
$microseconds = (microtime(true) - $started) * 1e6;

require __DIR__ . '/view.php';

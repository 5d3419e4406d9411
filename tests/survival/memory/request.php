<?php

/** A request that uses each part of the extension, and ends in one of several ways. */

declare(strict_types=1);

$n = (int) $_SERVER['QUERY_STRING'];
$store = $n % 2 ? Larder\Store::default() : Larder\Store::open('memory', ['directory' => ini_get('larder.directory')]);
$rows = fn (): array => array_map(fn (int $id): array => ['id' => $id, "k$n" => 'text'], range(1, 100));

// Keys and shapes never repeat, so that nothing may be remembered of each.
apcu_store("key$n", ["field$n" => $n, 'object' => (object) ['n' => $n]], 60);
$found = apcu_fetch("key$n")["field$n"];
switch (intdiv($n, 2) % 10) {
    case 0:
        // Read often enough to get an image, and then replaced.
        $store->remember('rows' . intdiv($n, 1000), $rows, tags: ["tag$n"]);
        break;
    case 1:
        apcu_entry("entry$n", fn () => new ArrayObject([apcu_inc('count')]));
        break;
    case 2:
        $list = $store->rememberList('list', $rows, id: 'id', ttl: 1);
        $list->query()->addCriteria('id', $n % 100, '>')->orderBy('id', 'DESC')->limit(3)->getResults();
        break;
    case 3:
        // Left unfinished, with its pin.
        $cursor = $store->rememberList('edited', $rows, id: 'id')->getIterator();
        $cursor->current();
        $store->list('edited')->update(1, ['n' => $n]);
        break;
    case 4:
        try {
            $store->set('closure', [$n, fn () => $n]);
        } catch (Exception) {
            $store->invalidate("tag$n");
        }
        break;
    case 5:
        (new APCUIterator('/^key/', chunk_size: 1))->current();
        break;
    case 6:
        $store->session('session' . $n % 100)->write("$n", 60);
        $store->acquireLock("lock$n", 'token');
        break;
    case 7:
        echo $found;
        // Ends while it holds a lease.
        $store->remember("unfinished$n", static function (): never {
            exit;
        });
}
echo $found;

<?php

// `queue_fill.php [COUNT]` queues that many orders for queue_drain.rb.

declare(strict_types=1);

$db = Larder\Store::open('recipes', ['directory' => getenv('LARDER_DIRECTORY') ?: '/dev/shm'])->structures();
$count = (int) ($argv[1] ?? 1000);

for ($queued = 0; $queued < $count; ++$queued) {
    $id = $db->incr('orders:last-id');
    $db->lpush('orders', json_encode(['id' => $id, 'cents' => 100 * ($id % 10 + 1)], JSON_THROW_ON_ERROR));
}
echo "Queued $count orders\n";

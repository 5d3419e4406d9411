<?php

// Unique visitors for each day and for the week. A HyperLogLog counts any number in 12 KB, to about 1%.

declare(strict_types=1);

$db = Larder\Store::open('recipes', ['directory' => getenv('LARDER_DIRECTORY') ?: '/dev/shm'])->structures();
$week = [];

for ($daysAgo = 6; $daysAgo >= 0; --$daysAgo) {
    $date = gmdate('Y-m-d', time() - $daysAgo * 86_400);
    $week[] = $key = "visitors:$date";
    // 20,000 people come twice each, and half of them came the day before too.
    for ($visit = 0; $visit < 40_000; ++$visit) {
        $db->pfadd($key, 'visitor:' . ($daysAgo * 10_000 + $visit % 20_000));
    }
    $db->expire($key, (30 - $daysAgo) * 86_400);
    echo "$date: {$db->pfcount($key)}\n";
}
echo "The week: {$db->pfcount($week)}\n";

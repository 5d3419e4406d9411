<?php

// A leaderboard of a million players, filled on the first run.

declare(strict_types=1);

$db = Larder\Store::open('recipes', ['directory' => getenv('LARDER_DIRECTORY') ?: '/dev/shm'])->structures();
$players = 1_000_000;

if ($db->zcard('board') < $players) {
    for ($player = 0; $player < $players; ++$player) {
        $db->zadd('board', $player * 7919 % $players, "player:$player");
    }
}

$show = static function (int $first, int $last) use ($db): void {
    $rank = $first;
    foreach ($db->zrevrange('board', $first, $last, 'WITHSCORES') as $player => $score) {
        printf("%7d. %s, %s\n", ++$rank, (string) $player, (string) $score);
    }
};

echo "The best of {$db->zcard('board')} players:\n";
$show(0, 2);

$db->zincrby('board', 500.5, 'player:42');
$rank = (int) $db->zrevrank('board', 'player:42');
echo "Around player:42, who has just won:\n";
$show(max($rank - 1, 0), $rank + 1);

<?php

/** Reads a value again and again with some of its bytes changed in the store's file: DIRECTORY ROUNDS SEED. */

declare(strict_types=1);

use Larder\Tests\Fixtures\Suit;

require __DIR__ . '/../../../php-ext/tests/Fixtures/Suit.php';

$store = Larder\Store::open('damage', ['directory' => $argv[1], 'size' => '1M']);
[$object, $row] = [(object) ['x' => 1.5], ['id' => 1, 'name' => 'Café', 12 => null]];
$store->set('the start', [$row, $row, $object, $object, Suit::cases(), [[1, 2, 3], [-7 => true]], 'the end']);
$bytes = file_get_contents("$argv[1]/larder-damage");
$start = strpos($bytes, 'the start') + strlen('the start');
$sound = substr($bytes, $start, strpos($bytes, 'the end') - $start);
$file = fopen("$argv[1]/larder-damage", 'r+');

mt_srand((int) $argv[3]);
for ($round = $accepted = 0; $round < $argv[2]; $round++) {
    $damaged = $sound;
    for ($changes = mt_rand(1, 3); $changes > 0; $changes--) {
        $damaged[mt_rand(0, strlen($sound) - 1)] = chr(mt_rand(0, mt_rand(0, 1) ? 26 : 255));
    }
    fseek($file, $start);
    fwrite($file, $damaged);
    try {
        // Walking all of it shows whether the arrays and objects were built soundly.
        $accepted += (int) (strlen(serialize(@$store->get('the start'))) > strlen('N;'));
    } catch (Larder\Exception) {
        continue;
    }
}
echo $accepted;

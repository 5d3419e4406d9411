<?php

// A page written for APCu. It runs on Larder as it is.

declare(strict_types=1);

$started = microtime(true);
$source = 'from the cache';
$primes = (int) apcu_entry('primes', static function () use (&$source): int {
    $source = 'computed';
    $composite = str_repeat('0', 3_000_000);
    $count = 0;
    for ($number = 2; $number < 3_000_000; ++$number) {
        if ($composite[$number] === '0') {
            ++$count;
            for ($multiple = $number * $number; $multiple < 3_000_000; $multiple += $number) {
                $composite[$multiple] = '1';
            }
        }
    }

    return $count;
}, ttl: 3600);
$milliseconds = (microtime(true) - $started) * 1000;

$visit = (int) apcu_inc('visits');
apcu_store('last visit', ['number' => $visit, 'worker' => getmypid()]);
$notice = (string) apcu_fetch('notice') ?: 'none';

header('Content-Type: text/plain; charset=UTF-8');
printf("Visit %d, served by worker %d. Notice: %s\n", $visit, (int) getmypid(), $notice);
printf("Primes below three million: %d (%s in %.3f ms)\n", $primes, $source, $milliseconds);

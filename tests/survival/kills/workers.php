<?php

/**
 * Forks workers and kills each at a random moment: workers.php DIRECTORY KILLS SEED.
 * kills_test.rb describes the work, which workers.rb and workers.c do too.
 */

declare(strict_types=1);

$store = Larder\Store::open('kills', ['directory' => $argv[1], 'timeout' => '60']);

$check = fn (string $what, bool $condition) => $condition or throw new Exception("PHP: wrong $what");

$value = function (string $key, ?int $n = null): string {
    $n ??= mt_rand(0, 999_999);
    $length = $n % 50 === 0 ? 100_000 : ($n % 10 === 0 ? 20_000 : $n % 3000);

    return "$key:$n:" . str_repeat(chr(97 + $n % 26), $length);
};

$checkValue = fn (string $key, ?string $found)
    => $check($key, $found === null || $found === $value($key, (int) substr($found, strlen($key) + 1, 7)));

$useEntry = function () use ($store, $value, $checkValue): void {
    [$key, $choice, $tag] = ['v' . mt_rand(0, 3999), mt_rand(0, 21), 'tag' . mt_rand(0, 9)];
    match (true) {
        $choice === 0 => $store->set($key, $value($key), ttl: 0.005),
        $choice < 10 => $store->set($key, $value($key), tags: $choice < 3 ? [$tag] : []),
        $choice === 10 => $store->delete($key),
        $choice === 11 => $store->invalidate($tag),
        $choice === 12 => $checkValue($key, $store->remember($key, fn () => $value($key), tags: [$tag])),
        // Often enough for a long string to get an image.
        $choice === 13 => array_map(fn () => $checkValue($key, $store->get($key)), range(1, 10)),
        default => $checkValue($key, $store->get($key)),
    };
};

$useBatch = function () use ($store, $check): void {
    if (mt_rand(0, 3) === 0) {
        $store->createList('batch', array_fill(0, 50, ['n' => mt_rand(0, 999_999)]));
    }
    $numbers = array_column($store->list('batch')->toArray(), 'n');
    $check('batch', array_values(array_count_values($numbers)) === [50]);
};

$checkLedgers = function (int $acknowledged) use ($store, $check): void {
    $numbers = [$store->list('ledger')->find('php')['n'], $store->get('ledger:php', $acknowledged)];
    $numbers[] = (int) $store->session('ledger')->read();
    $unexpected = array_diff($numbers, [$acknowledged, $acknowledged + 1]);
    $check('ledger: ' . json_encode($numbers) . " after $acknowledged", $unexpected === []);
};

$writeLedgers = function (int $number) use ($store): void {
    $store->list('ledger')->update('php', ['n' => $number]);
    $store->set('ledger:php', $number);
    $store->session('ledger')->write(str_pad("$number", $number % 9000), 86_400);
};

mt_srand((int) $argv[3]);
for ($acknowledged = 0, $left = (int) $argv[2]; $left > 0; $left--) {
    [$fromWorker, $parent] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
    $worker = pcntl_fork();
    $check('fork', $worker >= 0);
    if ($worker === 0) {
        mt_srand(mt_rand());
        $checkLedgers($acknowledged);
        while (true) {
            $writeLedgers(++$acknowledged);
            fwrite($parent, '.');
            array_map($useEntry, range(1, 10));
            $store->increment('visits');
            $useBatch();
        }
    }
    fclose($parent);
    $acknowledged += $left % 4 === 0 ? 0 : strlen(fread($fromWorker, 1));
    usleep(mt_rand(0, 1500));
    posix_kill($worker, SIGKILL);
    pcntl_waitpid($worker, $status);
    $check('end', pcntl_wifsignaled($status) && pcntl_wtermsig($status) === SIGKILL);
    $acknowledged += strlen(stream_get_contents($fromWorker));
}
$checkLedgers($acknowledged);
$store->session('ledger')->destroy();
echo "$acknowledged\n";

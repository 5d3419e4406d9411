<?php

/** Sends requests to one PHP-FPM worker, and prints its own memory, in KB, after each tenth: DIRECTORY COUNT. */

declare(strict_types=1);

use Larder\Tests\Support\Fpm;

require __DIR__ . '/../../../php-ext/tests/autoload.php';

$settings = [
    'extension' => getenv('LARDER_SO'),
    'zend_extension' => 'opcache',
    'opcache.file_update_protection' => 0,
    'display_errors' => 1,
    'larder.store' => 'memory',
    'larder.directory' => $argv[1],
    'larder.size' => '4M',
];
$fpm = new Fpm($settings, ['web' => []]);
try {
    $script = $fpm->folder->write('request.php', file_get_contents(__DIR__ . '/request.php'));
    $worker = $fpm->evaluate('web', 'return getmypid();');
    for ($n = 1; $n <= $argv[2]; $n++) {
        $body = $fpm->request('web', $script, "$n")->body();
        $body === "$n" or throw new Exception("request $n gave: $body {$fpm->log()}");
        if ($n % intdiv((int) $argv[2], 10) === 0) {
            preg_match('/RssAnon:\s*(\d+)/', file_get_contents("/proc/$worker/status"), $match);
            echo "$match[1]\n";
        }
    }
} finally {
    $fpm->stop();
}

<?php

// Runs PHPUnit from Debian's packages, which the other PHP builds borrow. Start it through scripts/test.

declare(strict_types=1);

set_include_path(ltrim(getenv('PHP_LIBRARIES') . ':/usr/share/php', ':'));
// These libraries are older than some of the PHP versions under test. Child processes report everything.
error_reporting(E_ALL & ~E_DEPRECATED);

if (!extension_loaded('mbstring')) {
    require_once 'Symfony/Polyfill/Mbstring/autoload.php';
}
require_once 'PHPUnit/Autoload.php';
require_once 'Symfony/Component/Cache/autoload.php';
require_once 'Cache/IntegrationTests/autoload.php';
require_once __DIR__ . '/autoload.php';

$tests = getenv('TESTS') ?: __DIR__;
$_SERVER['argv'] = [...$argv, '--do-not-cache-result', '--fail-on-warning', '--fail-on-risky'];
if (class_exists(PHPUnit\TextUI\Application::class)) {
    exit((new PHPUnit\TextUI\Application())->run([...$_SERVER['argv'], '--display-skipped', $tests]));
}
array_push($_SERVER['argv'], '--verbose', $tests);
PHPUnit\TextUI\Command::main();

<?php

// Boots a kernel with the block as its configuration, and uses each pool that it names.

declare(strict_types=1);

use Larder\Library\Tests\Symfony\Application;
use Symfony\Component\Yaml\Yaml;

require getenv('ROOT') . '/php-ext/library/tests/autoload.php';
require __DIR__ . '/../preludes/functions.php';

['framework' => $framework, 'larder' => $larder] = Yaml::parse(getenv('BLOCK')) + ['framework' => [], 'larder' => []];
$pools = ['cache.app', ...array_keys($framework['cache']['pools'] ?? [])];
$application = new Application(getcwd(), $framework, $larder, $pools);
foreach ($pools as $pool) {
    $application->service($pool)->get('menu', buildMenu(...));
}
expect_same(true, $application->service('larder.store')->stats()['entries'] > 0);

<?php

// The part of scripts/demo that drives PHP-FPM: `run.php LARDER_SO`.

declare(strict_types=1);

require __DIR__ . '/../../../php-ext/tests/autoload.php';
require __DIR__ . '/Demo.php';

/** @var list{string, string} $argv */
(new Larder\Demo\Demo($argv[1], dirname(__DIR__, 3) . '/examples'))->run();

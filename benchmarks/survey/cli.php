<?php

// `cli.php larder|peers LARDER`: the worker for the command line, with the extension loaded to fill stores.

declare(strict_types=1);

namespace Larder\Survey;

require __DIR__ . '/autoload.php';

/** @var list<string> $argv */
$worker = new Worker(isPeer: $argv[1] !== 'larder');
(new Cli\Commands($worker, new Cli\Program($argv[2])))->offer();
$worker->serve();

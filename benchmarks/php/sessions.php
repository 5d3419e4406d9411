<?php

// `sessions.php DISK_FOLDER MEMORY_FOLDER [ROW…]`, with Larder loaded: prints a JSON line for each session
// benchmark whose name contains one of the ROWs.

declare(strict_types=1);

namespace Larder\Bench;

require __DIR__ . '/autoload.php';

// PHP refuses to change handlers once it has printed anything.
ob_start();
/** @var list<string> $argv */
$folders = ['files' => $argv[1], 'files in /dev/shm' => $argv[2]];
(new SessionComparison(new Output(array_slice($argv, 3)), $folders))->run();

<?php

declare(strict_types=1);

require __DIR__ . '/../report/Samples.php';

spl_autoload_register(static function (string $class): void {
    if (str_starts_with($class, 'Larder\\Bench\\')) {
        require __DIR__ . strtr(substr($class, strlen('Larder\\Bench')), '\\', '/') . '.php';
    }
});

<?php

declare(strict_types=1);

// Symfony's own tests are in its source tree, which SYMFONY_SOURCE names. The code under test is the installed one.

require __DIR__ . '/../autoload.php';

spl_autoload_register(static function (string $class): void {
    $file = getenv('SYMFONY_SOURCE') . '/src/' . strtr($class, '\\', '/') . '.php';
    if (preg_match('/^Symfony.*\\\\(Tests\\\\|ClockMock$)/', $class) && is_file($file)) {
        require $file;
    }
});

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

// cache/tag-interop cannot be loaded beside psr/cache 3. Its tests need only the names of its interfaces.
if ((new ReflectionMethod(Psr\Cache\CacheItemPoolInterface::class, 'getItem'))->hasReturnType()) {
    class_alias(Psr\Cache\CacheItemPoolInterface::class, 'Cache\TagInterop\TaggableCacheItemPoolInterface');
    class_alias(Psr\Cache\CacheItemInterface::class, 'Cache\TagInterop\TaggableCacheItemInterface');
}

<?php

// What Composer's autoloader would be, from Debian's packages. No other file of the library or its tests names them.

declare(strict_types=1);

// PHP_LIBRARIES names a folder of other versions, laid out as Debian's.
set_include_path(ltrim(getenv('PHP_LIBRARIES') . ':/usr/share/php', ':'));

spl_autoload_register(static function (string $class): void {
    $folders = ['Larder\\Library\\Tests\\' => __DIR__, 'Larder\\' => dirname(__DIR__) . '/src'];
    foreach ($folders as $prefix => $folder) {
        $file = "$folder/" . strtr(substr($class, strlen($prefix)), '\\', '/') . '.php';
        if (str_starts_with($class, $prefix) && is_file($file)) {
            require $file;

            return;
        }
    }
    // FrameworkBundle needs one class of Composer. The others would bring the installed Symfony beside another version.
    if (str_starts_with($class, 'Composer\\')) {
        if ($class === Composer\InstalledVersions::class) {
            require 'Composer/InstalledVersions.php';
        }

        return;
    }
    // Each Debian package has an autoloader in the folder of its namespace. PHP asks that one next.
    for ($folder = dirname(strtr($class, '\\', '/')); $folder !== '.'; $folder = dirname($folder)) {
        $loader = stream_resolve_include_path("$folder/autoload.php");
        if ($loader !== false) {
            require_once $loader;

            return;
        }
    }
});

<?php

declare(strict_types=1);

namespace Larder\Library\Tests;

use Larder\Tests\Support\Process;
use Larder\Tests\Support\TestCase;

/** Its children can load the library, and find the store of `shared()` in `$store`. */
abstract class LibraryTestCase extends TestCase
{
    protected function start(string $code, array $settings = [], array $launcher = [], array $options = []): Process
    {
        $prelude = 'require ' . var_export(__DIR__ . '/autoload.php', true) . '; $store = Larder\Store::default();';
        $settings += self::SHARED + ['error_reporting' => E_ALL & ~E_DEPRECATED];

        return parent::start($prelude . $code, $settings, $launcher, $options);
    }
}

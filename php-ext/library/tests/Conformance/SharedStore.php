<?php

declare(strict_types=1);

namespace Larder\Library\Tests\Conformance;

use Larder\Store;

/** These suites make several clients in one test, and some fork. */
final class SharedStore
{
    private static Store $store;

    public static function get(): Store
    {
        return self::$store ??= Store::temporary();
    }
}

<?php

declare(strict_types=1);

namespace Larder\Library\Tests\Conformance;

use Cache\IntegrationTests\SimpleCacheTest;
use Larder\Cache\SimpleCache;

final class Psr16 extends SimpleCacheTest
{
    public function createSimpleCache(): SimpleCache
    {
        return new SimpleCache(SharedStore::get(), 'pool');
    }
}

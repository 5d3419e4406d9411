<?php

declare(strict_types=1);

namespace Larder\Library\Tests\Conformance;

use Larder\Cache\Pool;
use Psr\Cache\CacheItemPoolInterface;
use Symfony\Component\Cache\Tests\Adapter\AdapterTestCase;

/** Symfony's tests of an adapter, which include php-cache's of a PSR-6 pool. */
final class Adapter extends AdapterTestCase
{
    use Exclusions;

    public function createCachePool(int $defaultLifetime = 0): CacheItemPoolInterface
    {
        return new Pool(SharedStore::get(), 'pool', $defaultLifetime);
    }
}

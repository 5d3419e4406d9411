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

    /** It compares a fraction with whole seconds, which fails if it starts in the first millisecond of one. */
    public function testGetMetadata(): void
    {
        time_sleep_until(time() + 1.25);
        parent::testGetMetadata();
    }
}

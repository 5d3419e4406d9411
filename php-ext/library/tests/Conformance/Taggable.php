<?php

declare(strict_types=1);

namespace Larder\Library\Tests\Conformance;

use Cache\IntegrationTests\TaggableCachePoolTest;
use Larder\Cache\Pool;
use Larder\Cache\TagInterop\TaggablePool;
use Psr\Cache\InvalidArgumentException;

final class Taggable extends TaggableCachePoolTest
{
    public function createCachePool(): TaggablePool
    {
        return new TaggablePool(new Pool(SharedStore::get(), 'pool'));
    }

    public function testAnInvalidTagInvalidatesNothing(): void
    {
        $pool = $this->createCachePool();
        $pool->save($pool->getItem('key')->setTags(['valid']));

        $this->expectException(InvalidArgumentException::class);
        try {
            $pool->invalidateTags(['valid', '']);
        } finally {
            self::assertTrue($pool->hasItem('key'));
        }
    }

    /**
     * The inherited provider passes on these same keys, but is not static, as PHPUnit 11 requires.
     *
     * @dataProvider \Cache\IntegrationTests\CachePoolTest::invalidKeys
     */
    public function testTagAccessorWithInvalidTag($tag): void
    {
        parent::testTagAccessorWithInvalidTag($tag);
    }
}

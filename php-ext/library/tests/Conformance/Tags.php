<?php

declare(strict_types=1);

namespace Larder\Library\Tests\Conformance;

use Larder\Cache\Pool;
use PHPUnit\Framework\TestCase;
use Symfony\Component\Cache\Tests\Adapter\TagAwareTestTrait;

final class Tags extends TestCase
{
    use Exclusions;
    use TagAwareTestTrait;

    protected function setUp(): void
    {
        $this->createCachePool()->clear();
    }

    private function createCachePool(int $defaultLifetime = 0): Pool
    {
        return new Pool(SharedStore::get(), 'pool', $defaultLifetime);
    }
}

<?php

declare(strict_types=1);

namespace Larder\Library\Tests\Conformance;

use Larder\Symfony\LockStore;
use Symfony\Component\Lock\Tests\Store\AbstractStoreTestCase;
use Symfony\Component\Lock\Tests\Store\BlockingStoreTestTrait;
use Symfony\Component\Lock\Tests\Store\ExpiringStoreTestTrait;
use Symfony\Component\Lock\Tests\Store\UnserializableTestTrait;

final class Locks extends AbstractStoreTestCase
{
    use BlockingStoreTestTrait;
    use ExpiringStoreTestTrait;
    use UnserializableTestTrait;

    protected function setUp(): void
    {
        // Made before a test forks.
        SharedStore::get();
    }

    protected function getStore(): LockStore
    {
        return new LockStore(SharedStore::get());
    }

    /** In microseconds. A lock lasts twice this, which has to outlast any pause of a loaded machine. */
    protected function getClockDelay(): int
    {
        return 1_500_000;
    }
}

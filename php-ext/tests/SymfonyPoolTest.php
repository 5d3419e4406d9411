<?php

declare(strict_types=1);

namespace Larder\Tests;

use Cache\IntegrationTests\CachePoolTest;
use Psr\Cache\CacheItemPoolInterface;
use Symfony\Component\Cache\Adapter\ApcuAdapter;

/** The PSR-6 integration tests, on Symfony's unchanged ApcuAdapter. */
final class SymfonyPoolTest extends CachePoolTest
{
    public function createCachePool(): CacheItemPoolInterface
    {
        return new ApcuAdapter('pool');
    }

    public function testClearingOneNamespaceKeepsTheOthers(): void
    {
        [$ours, $theirs] = [new ApcuAdapter('ours'), new ApcuAdapter('theirs')];
        $ours->get('k', static fn () => 1);
        $theirs->get('k', static fn () => 2);

        self::assertTrue($ours->clear());
        self::assertSame([false, true], [$ours->hasItem('k'), $theirs->hasItem('k')]);
    }
}

<?php

declare(strict_types=1);

namespace Larder\Tests;

use Larder\Tests\Support\TestCase;

/** A full cache evicts entry by entry, and goes on working. */
final class FullStoreTest extends TestCase
{
    private const SMALL = ['larder.size' => '4M'];

    public function testAKeyInUseSurvivesAFlood(): void
    {
        self::assertSame([0, 0, true], $this->evaluate(<<<'PHP'
            apcu_store('hot', 'kept');
            for ($n = $refused = $lost = 0; $n < 50_000; ++$n) {
                $refused += !apcu_store("flood:$n", str_repeat('x', 1024));
                $lost += apcu_fetch('hot') !== 'kept';
            }
            return [$refused, $lost, apcu_cache_info(true)['num_entries'] > 2000];
            PHP, self::SMALL));
    }

    public function testExpiredEntriesGoBeforeLiveOnes(): void
    {
        self::assertSame('kept', $this->evaluate(<<<'PHP'
            $fillHalf = function ($prefix, $ttl) {
                for ($n = 0; $n < 2048; ++$n) {
                    apcu_store("$prefix:$n", str_repeat('x', 1024), $ttl);
                }
            };
            apcu_store('keep', 'kept');
            $fillHalf('brief', 1);
            usleep(1_200_000);
            $fillHalf('later', 1);
            return apcu_fetch('keep');
            PHP, self::SMALL));
    }

    public function testALargeValueFitsInAFragmentedStore(): void
    {
        self::assertSame([true, true], $this->evaluate(<<<'PHP'
            foreach (range(0, 49_999) as $n) {
                apcu_store("small:$n", str_repeat('x', 100));
            }
            foreach (range(0, 49_999, 2) as $n) {
                apcu_delete("small:$n");
            }
            $large = random_bytes(1 << 20);
            return [apcu_store('large', $large), apcu_fetch('large') === $large];
            PHP, self::SMALL));
    }

    public function testAValueLargerThanTheStoreLeavesAMissAndTheOtherKeys(): void
    {
        self::assertSame([false, ['other' => 'kept']], $this->evaluate(<<<'PHP'
            apcu_store(['k' => 'small', 'other' => 'kept']);
            return [apcu_store('k', str_repeat('x', 5 << 20)), apcu_fetch(['k', 'other'])];
            PHP, self::SMALL));
    }

    public function testDefaultSettingsCopeWithDockersSmallSharedMemory(): void
    {
        self::needNamespaces();
        $small = ['unshare', '--mount', 'sh', '-c', 'mount -t tmpfs -o size=64m tmpfs /dev/shm && exec "$@"', '-'];
        $flood = <<<'PHP'
            for ($n = $refused = 0; $n < 5000; ++$n) {
                $refused += !apcu_store("k$n", str_repeat('x', 100_000));
            }
            return [$refused, apcu_exists('k4999')];
            PHP;

        self::assertSame([0, true], $this->evaluate($flood, ['larder.directory' => null], $small));
        self::assertSame([0, true], $this->evaluate($flood, ['larder.directory' => null] + self::SHARED, $small));
        $tooLarge = ['larder.directory' => null, 'larder.size' => '1G'] + self::SHARED;
        $error = $this->evaluate('return thrown(fn () => apcu_store("k", 1));', $tooLarge, $small);
        self::assertStringContainsString('--shm-size', $error);
    }
}

<?php

declare(strict_types=1);

namespace Larder\Tests;

use Larder\Tests\Support\Process;
use Larder\Tests\Support\TestCase;

/** The apcu_* functions, where APCu's own suite is silent or APCu is wrong. */
final class ApcuTest extends TestCase
{
    public function testItIsFoundAsApcu(): void
    {
        self::assertTrue(extension_loaded('apcu'));
        self::assertSame('5.1.28', phpversion('apcu'));
        self::assertTrue(apcu_enabled());
        self::assertSame('1', ini_get('apc.enabled'));
    }

    public function testTtlsAreCoercedAsForAnyBuiltInFunction(): void
    {
        self::assertSame([60, 60, 0], $this->evaluate(<<<'PHP'
            $ttl = fn ($given) => apcu_store('k', 1, $given) ? apcu_key_info('k')['ttl'] : false;
            return [$ttl('60'), $ttl(60.0), @$ttl(null)];
            PHP));
        self::assertThrows(\TypeError::class, '$ttl', static fn () => apcu_store('k', 1, '60'));
    }

    public function testTheLargestTtlDoesNotExpire(): void
    {
        self::assertTrue(apcu_store('k', 'v', PHP_INT_MAX));
        self::assertSame(1, apcu_inc('n', ttl: PHP_INT_MAX));
        self::assertSame(['k' => 'v', 'n' => 1], apcu_fetch(['k', 'n']));
    }

    public function testANegativeTtlSucceedsAndLeavesAMiss(): void
    {
        foreach ([-1, PHP_INT_MIN] as $ttl) {
            apcu_store('k', 'old');
            self::assertTrue(apcu_store('k', 'new', $ttl));
            self::assertFalse(apcu_exists('k'));
        }
    }

    public function testNumericKeysAreReachableInResults(): void
    {
        self::assertSame([], apcu_store([12 => 'twelve', '012' => 'padded']));
        self::assertSame('twelve', apcu_fetch(['12'])[12]);
        self::assertSame([12 => 'twelve', '012' => 'padded'], apcu_fetch(['12', '012', '13']));
        self::assertTrue(apcu_exists(['12'])[12]);
        self::assertArrayHasKey(12, apcu_add([12 => 'again']));
    }

    public function testAnyBytesMakeAKey(): void
    {
        $keys = ['', "\0", "a\0b", "a\0c", "\xff\xfe", str_repeat('k', 32_768), str_repeat('k', 32_767) . 'x'];
        foreach ($keys as $number => $key) {
            self::assertTrue(apcu_add($key, $number));
        }
        self::assertSame(array_keys($keys), array_map('apcu_fetch', $keys));
        self::assertEqualsCanonicalizing($keys, array_keys(iterator_to_array(new \APCUIterator())));
    }

    public function testExpiredKeysCountAsAbsent(): void
    {
        apcu_store(['counter' => 40, 'added' => 'old', 'swapped' => 1, 'computed' => 'old', 'last' => 1], null, 1);
        Process::waitUntil('the entries expire', static fn () => !apcu_exists('last'));

        self::assertSame(2, apcu_inc('counter', 2, ttl: 500));
        self::assertSame(500, apcu_key_info('counter')['ttl']);
        self::assertTrue(apcu_add('added', 'new'));
        self::assertFalse(apcu_cas('swapped', 1, 2));
        self::assertSame('new', apcu_entry('computed', static fn () => 'new'));
    }

    public function testIncrementingKeepsTheExpiryAndUpdatesTheModificationTime(): void
    {
        self::assertSame(5, apcu_inc('n', 5, $success, 500));
        self::assertTrue($success);
        $before = apcu_key_info('n');
        self::assertSame(500, $before['ttl']);

        usleep(1_100_000);
        self::assertSame(4, apcu_dec('n', 1, ttl: 9));
        $after = apcu_key_info('n');
        self::assertSame([500, $before['creation_time']], [$after['ttl'], $after['creation_time']]);
        self::assertGreaterThan($before['mtime'], $after['mtime']);
    }

    public function testStatisticsCountWhatHappened(): void
    {
        apcu_store(['a' => 1, 'b' => str_repeat('x', 100_000)]);
        apcu_fetch(['a', 'b', 'absent']);
        $info = apcu_cache_info();

        self::assertEquals([2, 2, 1], [$info['num_entries'], $info['num_hits'], $info['num_misses']]);
        self::assertGreaterThan(100_000, $info['mem_size']);
        self::assertEqualsCanonicalizing(['a', 'b'], array_column($info['cache_list'], 'info'));
        self::assertArrayNotHasKey('cache_list', apcu_cache_info(true));
        $memory = apcu_sma_info(true);
        self::assertGreaterThan(100_000, $memory['num_seg'] * $memory['seg_size'] - $memory['avail_mem']);
    }
}

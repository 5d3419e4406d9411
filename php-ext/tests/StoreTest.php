<?php

declare(strict_types=1);

namespace Larder\Tests;

use Larder\CounterException;
use Larder\FullException;
use Larder\Store;
use Larder\Tests\Support\Process;
use Larder\Tests\Support\TestCase;

final class StoreTest extends TestCase
{
    private Store $store;

    protected function setUp(): void
    {
        parent::setUp();
        $this->store = Store::temporary(['size' => '8M']);
    }

    public function testGetTellsAMissFromAStoredNull(): void
    {
        $this->store->set('null', null);

        self::assertNull($this->store->get('absent'));
        self::assertSame('fallback', $this->store->get('absent', default: 'fallback'));
        self::assertNull($this->store->get('null', default: 'fallback'));
        self::assertSame([true, false], [$this->store->has('null'), $this->store->has('absent')]);
    }

    public function testConditionalWrites(): void
    {
        self::assertFalse($this->store->replace('k', 1));
        self::assertTrue($this->store->add('k', 2));
        self::assertFalse($this->store->add('k', 3));
        self::assertSame(2, $this->store->get('k'));
        self::assertTrue($this->store->replace('k', 4));
        self::assertSame(4, $this->store->get('k'));
        self::assertSame([true, false], [$this->store->delete('k'), $this->store->delete('k')]);
    }

    public function testCompareAndSwapComparesWholeValuesStrictly(): void
    {
        $this->store->set('k', ['n' => 1]);

        self::assertFalse($this->store->compareAndSwap('k', ['n' => '1'], 'no'));
        self::assertFalse($this->store->compareAndSwap('absent', null, 'no'));
        self::assertTrue($this->store->compareAndSwap('k', ['n' => 1], 'yes'));
        self::assertSame(['k' => 'yes'], $this->store->getMany(['k', 'absent']));
    }

    public function testTtls(): void
    {
        $this->store->setMany(['zero' => 1, 'negative' => 1, 'shortened' => 1]);
        $this->store->set('zero', 2, ttl: 0);
        $this->store->set('negative', 2, ttl: -1);
        self::assertSame([], $this->store->getMany(['zero', 'negative']));

        $this->store->set('forever', 1, ttl: null);
        $this->store->set('far', 1, ttl: PHP_INT_MAX);
        self::assertTrue($this->store->touch('shortened', 0.05));
        self::assertFalse($this->store->touch('absent', 60));
        $this->store->increment('counter', ttl: 0.05);
        $this->store->setMany(['many' => 1], ttl: 0.05);
        $this->store->add('last', 1, ttl: 0.05);
        Process::waitUntil('the last one expires', fn () => !$this->store->has('last'));

        self::assertEqualsCanonicalizing(['forever', 'far'], $this->store->keys());
        self::assertThrows(\ValueError::class, 'ttl', fn () => $this->store->set('k', 1, ttl: NAN));
    }

    public function testManyAtOnceTakesAnyIterable(): void
    {
        $this->store->setMany((static fn () => yield from ['a' => 1, 12 => null, 'c' => 3])());

        self::assertSame([12 => null, 'a' => 1], $this->store->getMany(new \ArrayIterator(['12', 'absent', 'a'])));
        self::assertSame(2, $this->store->deleteMany(['a', 12, 'absent']));
        self::assertSame(['c'], $this->store->keys());
        self::assertThrows(\TypeError::class, '', fn () => $this->store->getMany([[]]));
        $failing = (static fn () => yield throw new \LogicException('mine'))();
        self::assertThrows(\LogicException::class, 'mine', fn () => $this->store->setMany($failing));
    }

    public function testCounters(): void
    {
        self::assertSame([1, -4], [$this->store->increment('n'), $this->store->increment('n', by: -5)]);

        $values = ['text' => 'abc', 'largest' => PHP_INT_MAX];
        $this->store->setMany($values);
        self::assertThrows(CounterException::class, 'integer', fn () => $this->store->increment('text'));
        self::assertThrows(CounterException::class, '', fn () => $this->store->increment('largest'));
        self::assertSame($values, $this->store->getMany(['text', 'largest']));
    }

    public function testPrefixes(): void
    {
        $this->store->setMany(['user:1' => 1, 'user:2' => 2, 'users' => 3, '7' => 4]);

        self::assertEqualsCanonicalizing(['user:1', 'user:2'], $this->store->keys('user:'));
        self::assertSame(['7'], $this->store->keys('7'));
        self::assertSame(2, $this->store->deletePrefix('user:'));
        self::assertSame(2, $this->store->clear());
        self::assertSame([], $this->store->keys());
    }

    public function testStatistics(): void
    {
        $this->store->set('k', 1);
        $this->store->getMany(['k', 'absent', 'missing']);
        $expected = ['size' => 8 << 20, 'entries' => 1, 'hits' => 1, 'misses' => 2, 'writes' => 1, 'processes' => 1];

        self::assertEquals($expected, array_intersect_key($this->store->stats(), $expected));
        self::assertSame([], $this->store->verify());
    }

    public function testRefusedWrites(): void
    {
        $this->store->set('k', 'old');
        self::assertThrows(\Exception::class, 'Closure', fn () => $this->store->set('k', static fn () => 1));
        self::assertSame('old', $this->store->get('k'));

        self::assertThrows(FullException::class, 'size', fn () => $this->store->set('k', str_repeat('x', 9 << 20)));
        self::assertFalse($this->store->has('k'));
        self::assertInstanceOf(\Larder\Exception::class, new FullException());
    }

    public function testAValueThatDoesNotFitLeavesNoOtherKeyOfItsBatchStale(): void
    {
        $large = str_repeat('x', 9 << 20);
        foreach ([$large, [$large]] as $refused) {
            $this->store->setMany(['a' => 'old', 'b' => 'old', 'c' => 'old']);
            $batch = ['a' => 'new', 'b' => $refused, 'c' => 'new'];

            self::assertThrows(FullException::class, 'size', fn () => $this->store->setMany($batch));
            self::assertSame(['a' => 'new', 'c' => 'new'], $this->store->getMany(['a', 'b', 'c']));
        }
    }

    public function testBadArguments(): void
    {
        self::assertThrows(\TypeError::class, '$key', fn () => $this->store->get([]));
        self::assertThrows(\TypeError::class, '$ttl', fn () => $this->store->set('k', 1, 'soon'));
        self::assertThrows(\ArgumentCountError::class, 'set()', fn () => $this->store->set('k'));
        self::assertThrows(\ValueError::class, 'key', fn () => $this->store->set(str_repeat('k', 1 << 20), 1));
    }

    public function testThereIsNoWayToAStoreThatWasNeverOpened(): void
    {
        $class = new \ReflectionClass(Store::class);
        self::assertThrows(\Throwable::class, '', static fn () => new Store());
        self::assertThrows(\Throwable::class, '', static fn () => $class->newInstanceWithoutConstructor());
        self::assertThrows(\Throwable::class, '', fn () => clone $this->store);
        self::assertThrows(\Throwable::class, '', fn () => serialize($this->store));
        self::assertThrows(\Throwable::class, '', static fn () => unserialize('O:12:"Larder\Store":0:{}'));
    }

    public function testAnObjectLooselyEqualsOnlyItself(): void
    {
        $lists = [$this->store->createList('a', [1]), $this->store->createList('b', [2])];

        self::assertSame(1, array_search($lists[1], $lists));
        self::assertFalse($this->store == Store::temporary());
        self::assertTrue($this->store == true);
    }

    public function testTheDefaultStoreIsTheOneBehindApcu(): void
    {
        apcu_store('k', 'from apcu');
        Store::default()->set('j', 'from the store');

        self::assertSame(['from apcu', 'from the store'], [Store::default()->get('k'), apcu_fetch('j')]);
    }

    public function testStoresAreSharedByNameOnly(): void
    {
        $this->shared()->set('k', 'shared');
        $this->store->set('k', 'temporary');

        self::assertSame('shared', $this->evaluate('return apcu_fetch("k");', self::SHARED));
        self::assertFalse(Store::open('other', ['directory' => $this->stores->path])->has('k'));
        self::assertFalse(Store::temporary()->has('k'));
        self::assertFalse(Store::default()->has('k'));
    }
}

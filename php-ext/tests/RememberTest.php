<?php

declare(strict_types=1);

namespace Larder\Tests;

use Larder\Computation;
use Larder\FullException;
use Larder\Store;
use Larder\Tests\Support\TestCase;
use Larder\ValueException;

/** Tags, and values that follow what they were computed from. */
final class RememberTest extends TestCase
{
    private const SLOW = 'return Larder\Store::default()->remember("k", function () { pause(); return "slow"; }, %s);';

    public function testEveryWriteTakesTags(): void
    {
        $store = Store::temporary();
        $store->set('set', 1, tags: ['a', 7]);
        $store->add('add', [1], 60, ['b']);
        $store->set('replace', 0);
        $store->replace('replace', str_repeat('x', 100_000), tags: ['b']);
        $store->setMany(['one' => 1, 'two' => 2], tags: ['c']);
        $store->set('plain', 1);

        $store->invalidate('7', 'unknown');
        self::assertEqualsCanonicalizing(['add', 'replace', 'one', 'two', 'plain'], $store->keys());
        $store->invalidate('b', 'c');
        self::assertSame(['plain' => 1], $store->getMany(['set', 'add', 'replace', 'one', 'two', 'plain']));
        self::assertThrows(\TypeError::class, 'every tag', fn () => $store->set('plain', 2, tags: [[]]));
        self::assertThrows(\ValueError::class, 'a tag may', fn () => $store->invalidate(str_repeat('t', 1 << 20)));
        self::assertSame(1, $store->get('plain'));
    }

    public function testApcuAndImagesObeyAnInvalidation(): void
    {
        $rows = array_map(static fn ($id) => ['id' => $id, 'title' => "Row $id"], range(1, 1000));
        Store::default()->set('rows', $rows, tags: ['t']);
        for ($round = 0; $round < 10; $round++) {
            self::assertSame($rows, apcu_fetch('rows'));
        }
        Store::default()->invalidate('t');

        self::assertFalse(apcu_fetch('rows'));
    }

    public function testItComputesOnceAndCountsEachCallOnce(): void
    {
        $store = Store::temporary();

        self::assertNull($store->remember('k', static fn () => null, ttl: 60));
        self::assertNull($store->remember('k', static fn () => self::fail('computed again')));
        self::assertSame([1, 1], [$store->stats()['hits'], $store->stats()['misses']]);
    }

    /** @dataProvider dependencies */
    public function testAChangeReachesTheOuterValues(callable $read, callable $change, bool $isDependency = true): void
    {
        foreach ([false, true] as $isInnerCached) {
            $store = self::filled();
            $inner = static fn () => $store->remember('inner', static fn () => (bool) $read($store));
            if ($isInnerCached) {
                $inner();
            }
            $store->remember('outer', $inner);
            self::assertTrue($store->has('outer'));

            $change($store);

            self::assertSame([!$isDependency, !$isDependency], [$store->has('inner'), $store->has('outer')]);
        }
    }

    public static function dependencies(): iterable
    {
        $set = static fn ($store) => $store->set('k', 2);
        $push = static fn ($store) => $store->list('l')->push(['n' => 2]);
        yield 'get' => [static fn ($store) => $store->get('k'), $set];
        yield 'has' => [static fn ($store) => $store->has('k'), static fn ($store) => $store->delete('k')];
        yield 'getMany' => [static fn ($store) => $store->getMany(['k']), $set];
        yield 'tag' => [static fn ($store) => $store->get('k'), static fn ($store) => $store->invalidate('t')];
        yield 'miss' => [static fn ($store) => $store->get('new'), static fn ($store) => $store->set('new', 1)];
        yield 'no list' => [static fn ($store) => $store->list('m'), static fn ($store) => $store->createList('m', [])];
        $reads = [
            'count' => count(...),
            'foreach' => iterator_to_array(...),
            'toArray' => static fn ($list) => $list->toArray(),
            'find' => static fn ($list) => $list->find(0),
            'list has' => static fn ($list) => $list->has(1),
            'headers' => static fn ($list) => $list->headers(),
            'query' => static fn ($list) => $list->query()->getResults(),
            'sum' => static fn ($list) => $list->query()->sum('n'),
        ];
        foreach ($reads as $name => $read) {
            // Unlike list(), rememberList() reads nothing by itself.
            yield $name => [static fn ($store) => $read($store->rememberList('l', static fn () => [])), $push];
        }
        yield 'increment' => [static fn ($store) => $store->increment('k'), $set, false];
        yield 'apcu' => [static fn () => apcu_fetch('k'), static fn () => apcu_store('k', 1), false];
    }

    private static function filled(): Store
    {
        $store = Store::temporary();
        $store->set('k', 1, tags: ['t']);
        $store->createList('l', [['n' => 1]]);

        return $store;
    }

    public function testEachFiberHasItsOwnDependencies(): void
    {
        $store = Store::temporary();
        $fibers = array_map(static fn ($key) => new \Fiber(static fn () => $store->remember(
            "page $key",
            static fn () => \Fiber::suspend() ?? $store->get($key),
        )), ['a', 'b']);
        array_map(static fn ($fiber) => $fiber->start(), $fibers);
        $store->get('c');
        array_map(static fn ($fiber) => $fiber->resume(), $fibers);

        $store->setMany(['a' => 1, 'c' => 1]);

        self::assertSame([false, true], [$store->has('page a'), $store->has('page b')]);
    }

    public function testAFallbackLastsUntilWhatFailedIsThere(): void
    {
        $store = Store::temporary();
        $failing = static fn () => throw new \LogicException('failed');
        foreach (['remember' => 'set', 'rememberList' => 'createList'] as $get => $fill) {
            $store->remember('page', static function () use ($store, $get, $failing) {
                self::assertThrows(\LogicException::class, 'failed', fn () => $store->$get('prices', $failing));
            });

            self::assertTrue($store->has('page'));
            $store->$fill('prices', [7]);
            self::assertFalse($store->has('page'));
        }
    }

    public function testAFailureStoresNothingAndLeavesNoFrameOpen(): void
    {
        $store = Store::temporary(['size' => '1M']);
        $failing = static fn () => throw new \LogicException('failed');

        self::assertThrows(\LogicException::class, 'failed', fn () => $store->remember('k', $failing));
        self::assertThrows(\Exception::class, 'Closure', fn () => $store->remember('k', static fn () => $failing));
        self::assertThrows(ValueException::class, 'resource', fn () => $store->remember('k', static fn () => STDIN));
        $large = array_fill(0, 20, random_bytes(100_000));
        $store->set('large', 'old');
        self::assertThrows(FullException::class, 'size', fn () => $store->compute('large', fn () => $large, true));
        self::assertSame($large, $store->remember('large', static fn () => $large));
        self::assertSame([], $store->keys());
        self::assertSame(1, $store->remember('k', static fn () => 1));
    }

    public function testAnInvalidationFromAnotherProcessOutlivesTheComputation(): void
    {
        $slow = $this->start(sprintf(self::SLOW, 'tags: ["t"]'), self::SHARED);
        $slow->read();
        $this->shared()->invalidate('t');
        $slow->resume();

        self::assertSame('slow', $slow->result());
        self::assertFalse($this->shared()->has('k'));
    }

    public function testOthersTakeTheStaleValueAndReplaceADeadComputer(): void
    {
        $store = $this->shared();
        $store->remember('k', static fn () => 'old', ttl: 0.01, stale: 600);
        usleep(50_000);
        $slow = $this->start(sprintf(self::SLOW, 'stale: 600'), self::SHARED);
        $slow->read();

        self::assertSame('old', $store->remember('k', static fn () => 'new', stale: 600));
        $slow->kill();
        self::assertSame('new', $store->remember('k', static fn () => 'new', stale: 600));
    }

    public function testAStuckComputerIsReplacedAfterWait(): void
    {
        $this->start(sprintf(self::SLOW, ''), self::SHARED)->read();

        self::assertSame('new', $this->shared(['wait' => '50ms'])->remember('k', static fn () => 'new'));
    }

    public function testComputeLetsTheCallbackDecide(): void
    {
        $store = self::filled();
        $store->compute('outer', static fn () => $store->get('k'));
        $store->remember('page', static fn () => $store->compute('own', static fn ($own) => $own->tag('t')));
        $store->compute('expired', static fn (Computation $computation) => $computation->expireAfter(0));
        $store->compute('late', static function (Computation $computation) use ($store) {
            $store->invalidate('u');
            $computation->tag('v', 'u');
        });
        $store->compute('k', static fn (Computation $computation) => $computation->discard(), force: true);
        self::assertEqualsCanonicalizing(['k', 'outer', 'own', 'page'], $store->keys());

        self::assertSame(2, $store->compute('k', static fn () => 2, force: true));
        $store->invalidate('t');
        self::assertEqualsCanonicalizing(['k', 'outer'], $store->keys());
    }
}

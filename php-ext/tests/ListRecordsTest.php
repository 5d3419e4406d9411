<?php

declare(strict_types=1);

namespace Larder\Tests;

use Larder\FullException;
use Larder\Store;
use Larder\Tests\Fixtures\Account;
use Larder\Tests\Fixtures\Packed;
use Larder\Tests\Fixtures\Suit;
use Larder\Tests\Support\Process;
use Larder\Tests\Support\TestCase;

/** Creating, reading and editing lists. */
final class ListRecordsTest extends TestCase
{
    private Store $store;

    protected function setUp(): void
    {
        parent::setUp();
        $this->store = Store::temporary(['size' => '16M']);
    }

    public function testRecordsComeBackAsTheyWentIn(): void
    {
        $records = [
            ['b' => 1, 'a' => null, 'float' => 1.0, 'empty' => [], 'text' => "\xff\0", 7 => 'seven'],
            ['a' => '007', 'b' => [1, ['deep' => true]], 'float' => PHP_INT_MIN],
            (object) ['a' => (object) ['b' => 1]],
            new Account(1, 'private'),
            ['when' => new \DateTimeImmutable('2024-02-29 12:00:00.5 Europe/Rome'), 'suit' => Suit::Hearts],
            ['hooked' => new Packed([1])],
            [], [1, 2], 'scalar', 1.5, null, false,
        ];
        foreach ([1, 5, 1000] as $chunkSize) {
            $list = $this->store->createList('mixed', $records, chunkSize: $chunkSize);

            self::assertCount(count($records), $list);
            self::assertSame(serialize($records), serialize($list->toArray()));
            self::assertSame(serialize($records), serialize(iterator_to_array($list, false)));
            self::assertSame(serialize($records), serialize(array_map($list->find(...), array_keys($records))));
        }
    }

    public function testAnEmptyListIsAListAndAMissingOneIsNull(): void
    {
        $this->store->createList('empty', []);
        $list = $this->store->list('empty');

        self::assertSame([0, [], []], [count($list), $list->toArray(), iterator_to_array($list)]);
        self::assertSame([], $list->query()->addCriteria('a', 1)->orderBy('b')->getResults());
        self::assertNull($list->query()->getFirstResult());
        self::assertNull($this->store->list('absent'));
    }

    public function testNumericIdsAreKeptAcrossChunks(): void
    {
        $ids = [70, 3, 1000, 0, -5, 12, 8];
        $list = $this->store->createList('l', self::rows($ids), id: 'id', chunkSize: 2);

        self::assertSame($ids, array_column($list->toArray(), 'id'));
        self::assertSame(self::rows($ids), array_map($list->find(...), $ids));
        self::assertSame(8, $list->find('8')['id']);
        self::assertSame([true, false, null], [$list->has('12'), $list->has(1), $list->find(1)]);
    }

    public function testUpdatingOneRecordOfAFullChunkChangesNothingElse(): void
    {
        $rows = self::rows(range(1, 2000));
        $list = $this->store->createList('l', $rows, id: 'id', ttl: 5000, headers: ['etag' => 'x']);

        self::assertTrue($list->update(500, ['name' => 'changed', 'added' => 1.0]));
        self::assertFalse($list->update(9999, ['name' => 'nobody']));
        $rows[499] = ['id' => 500, 'name' => 'changed', 'added' => 1.0];
        self::assertSame($rows, $list->toArray());
        self::assertEqualsWithDelta(5000, $list->ttl(), 600);
        self::assertSame(['etag' => 'x'], $list->headers());
    }

    public function testAnUpdateThatWouldSpoilAnObjectIsRefused(): void
    {
        $list = $this->store->createList('l', $records = [new Account(1, 's'), new Packed(['a' => 1])]);
        self::assertThrows(\TypeError::class, 'balance', static fn () => $list->update(0, ['balance' => '5']));
        self::assertThrows(\ValueError::class, 'cannot see', static fn () => $list->update(1, ['content' => 5]));
        self::assertEquals($records, $list->toArray());
        self::assertSame([true, 5.0], [$list->update(0, ['balance' => 5]), $list->find(0)->balance]);
    }

    public function testPushAndRemove(): void
    {
        $list = $this->store->createList('l', self::rows([1, 2]), id: 'id', chunkSize: 2);
        $list->push(self::rows([3])[0]);

        self::assertSame([true, false], [$list->remove(1), $list->remove(1)]);
        self::assertThrows(\ValueError::class, '3', static fn () => $list->push(['id' => '3']));
        self::assertSame(self::rows([2, 3]), $list->toArray());
    }

    public function testAHandleFollowsTheNameButALoopKeepsItsVersion(): void
    {
        $list = $this->store->createList('l', range(1, 6), chunkSize: 2);
        $seen = [];
        foreach ($list as $record) {
            $this->store->createList('l', ['new']);
            $seen[] = $record;
        }

        self::assertSame(range(1, 6), $seen);
        self::assertSame(['new'], $list->toArray());
    }

    public function testExpiryAndDropping(): void
    {
        $this->store->createList('dropped', [1])->drop();
        self::assertNull($this->store->list('dropped'));

        $list = $this->store->createList('brief', [1]);
        self::assertNull($list->ttl());
        $list->expire(0.05);
        Process::waitUntil('it expires', fn () => $this->store->list('brief') === null);
        self::assertThrows(\Larder\Exception::class, 'brief', static fn () => $list->toArray());
    }

    public function testAFailedCreateLeavesTheOldListAndTakesNoMemory(): void
    {
        $list = $this->store->createList('l', ['old']);
        $used = $this->store->stats()['used'];
        $failures = [
            [\ValueError::class, 'record 3', self::rows([1, 2, 1])],
            [\ValueError::class, 'record 2', [['id' => 1], ['name' => 'no id']]],
            [\Exception::class, 'Closure', [['id' => 1, 'callback' => static fn () => 1]]],
            [\LogicException::class, 'mine', (static function () {
                yield from self::rows(range(1, 5000));
                throw new \LogicException('mine');
            })()],
            [FullException::class, 'size', array_map(
                static fn ($id) => ['id' => $id, 'noise' => random_bytes(1000)],
                range(1, 20_000),
            )],
        ];
        foreach ($failures as [$class, $message, $records]) {
            self::assertThrows($class, $message, fn () => $this->store->createList('l', $records, id: 'id'));
            self::assertSame(['old'], $list->toArray());
        }

        self::assertSame([], $this->store->verify());
        self::assertLessThanOrEqual($used + (1 << 20), $this->store->stats()['used']);
    }

    public function testListsOutliveAFloodedOrClearedCache(): void
    {
        $rows = self::rows(range(1, 20_000));
        $list = $this->store->createList('l', $rows, id: 'id');
        for ($n = 0; $n < 5000; ++$n) {
            $this->store->set("flood $n", str_repeat('x', 10_000));
        }
        self::assertGreaterThan(0, $this->store->stats()['evictions']);
        $this->store->clear();

        self::assertSame($rows, $list->toArray());
    }

    public function testAMillionRecordsStreamThroughLittleMemory(): void
    {
        self::assertSame([500_000_500_000, 20_000, 'Place 777777'], $this->evaluate(<<<'PHP'
            $list = Larder\Store::default()->createList('l', (function () {
                for ($id = 1; $id <= 1_000_000; ++$id) {
                    yield ['id' => $id, 'title' => "Place $id", 'group' => $id % 50];
                }
            })(), id: 'id');
            $sum = $count = 0;
            foreach ($list as $record) {
                $sum += $record['id'];
            }
            foreach ($list->query()->addCriteria('group', 7) as $record) {
                ++$count;
            }
            return [$sum, $count, $list->find(777_777)['title']];
            PHP, ['memory_limit' => '32M']));
    }

    private static function rows(array $ids): array
    {
        return array_map(static fn ($id) => ['id' => $id, 'name' => "name $id"], $ids);
    }
}

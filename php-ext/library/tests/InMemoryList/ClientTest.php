<?php

declare(strict_types=1);

namespace Larder\Library\Tests\InMemoryList;

use Larder\InMemoryList\Client;
use Larder\InMemoryList\Exceptions\ListDoesNotExistsException;
use Larder\InMemoryList\Exceptions\ListElementDoesNotExistsException;
use Larder\InMemoryList\Exceptions\MalformedParametersException;
use Larder\InMemoryList\Exceptions\NotValidKeyElementInListException;
use Larder\Store;
use PHPUnit\Framework\TestCase;

final class ClientTest extends TestCase
{
    private const POSTS = [['id' => 7, 'title' => 'a'], ['id' => 3, 'title' => 'b'], ['id' => 9, 'title' => 'c']];

    private Store $store;
    private Client $client;

    protected function setUp(): void
    {
        $this->client = new Client($this->store = Store::temporary(['size' => '4M']));
    }

    public function testAListIsAnArrayByUuidAcrossChunks(): void
    {
        $parameters = ['uuid' => 'my posts', 'element-uuid' => 'id', 'chunk-size' => 2, 'headers' => ['etag' => 'x']];
        $collection = $this->client->create(self::POSTS, $parameters + ['ttl' => 3600]);

        self::assertSame(array_column(self::POSTS, null, 'id'), $collection);
        self::assertSame($collection, $this->client->getRepository()->findListByUuid('my-posts'));
        self::assertSame(self::POSTS[1], $this->client->item($collection['3']));
        self::assertSame([3, 2, 2, ['etag' => 'x']], array_map(
            fn ($method) => $this->client->$method('my posts'),
            ['getCounter', 'getNumberOfChunks', 'getChunkSize', 'getHeaders'],
        ));
        self::assertEqualsWithDelta(3600, $this->client->getTtl('my-posts'), 600);
        $this->client->updateTtl('my-posts', -1);
        self::assertSame(-1, $this->client->getTtl('my-posts'));
    }

    public function testAnOldDriversNameMeansTheDefaultStore(): void
    {
        $client = new Client('redis', ['host' => 'unused']);
        self::assertSame(['x', 'y'], $client->create(['x', 'y'], ['uuid' => 'words', 'ttl' => 0]));
        self::assertSame([['x', 'y'], 'redis'], [(new Client())->findListByUuid('words'), $client->getDriver()]);
        $client->delete('words');
    }

    public function testElementsArePushedUpdatedAndDeletedByUuid(): void
    {
        $this->client->create([['a' => 1, 'b' => 1], (object) ['a' => 1, 'b' => 1], 'text', null], ['uuid' => 'l']);
        $this->client->pushElement('l', 'new one', ['c' => 3]);
        $this->client->updateElement('l', 0, ['b' => 2]);
        $this->client->updateElement('l', '1', ['b' => 2]);
        $this->client->updateElement('l', 2, 'other');
        self::assertNull($this->client->findElement('l', 3));
        $this->client->deleteElement('l', 3);

        $expected = [['a' => 1, 'b' => 2], (object) ['a' => 1, 'b' => 2], 'other', 'new-one' => ['c' => 3]];
        self::assertSame(serialize($expected), serialize($this->client->findListByUuid('l')));
        self::assertTrue($this->client->existsElement('l', 'new-one'));
        self::assertFalse($this->client->existsElement('l', 3));
        $this->expectException(ListElementDoesNotExistsException::class);
        $this->client->findElement('l', 3);
    }

    public function testAnEntityGivesItsUuidByItsGetter(): void
    {
        $this->client->create([new Author(4, 'Ann'), new Author(2, 'Bo')], ['uuid' => 'l', 'element-uuid' => 'id']);
        $this->client->updateElement('l', 4, new Author(4, 'Anna'));

        self::assertEquals(new Author(4, 'Anna'), $this->client->findElement('l', 4));
        self::assertEquals([new Author(2, 'Bo')], $this->client->query('l')->addCriteria('name', 'Bo')->getResults());
    }

    public function testTheIndexAndFlushSeeOnlyTheClientsLists(): void
    {
        $this->store->createList('native', [1]);
        $this->store->set('key', 1);
        $this->client->create(self::POSTS, ['uuid' => 12, 'headers' => ['h' => 1]]);
        $entry = $this->client->getIndex(12);

        self::assertEquals([12 => $entry], $this->client->getIndex());
        self::assertSame(
            ['uuid' => '12', 'size' => 3, 'chunks' => 1, 'chunk-size' => 1000, 'headers' => ['h' => 1], 'ttl' => null],
            array_diff_key($entry, ['created_on' => 0]),
        );
        self::assertCount(1, $this->client->getIndexInRangeDate($entry['created_on'], $entry['created_on']));
        self::assertSame([], $this->client->getIndexInRangeDate($entry['created_on']->modify('+1 day')));

        $this->client->flush();
        self::assertSame([[], null, [], 0, false], [
            $this->client->getIndex(),
            $this->client->getIndex(12),
            $this->client->findListByUuid(12),
            $this->client->getCounter(12),
            $this->client->exists(12),
        ]);
        self::assertSame(['native'], array_keys($this->store->lists()));
        self::assertSame(1, $this->client->getStatistics()['entries']);
    }

    /** @dataProvider mistakes */
    public function testAMistakeIsNamedAndChangesNothing(string $class, string $inMessage, \Closure $mistake): void
    {
        $before = $this->client->create(self::POSTS, ['uuid' => 'l', 'element-uuid' => 'id']);
        $this->expectException($class);
        $this->expectExceptionMessage($inMessage);
        try {
            $mistake($this->client);
        } finally {
            self::assertSame($before, $this->client->findListByUuid('l'));
        }
    }

    public static function mistakes(): iterable
    {
        $create = static fn ($rows, $more = []) => static fn ($client) => $client->create(
            $rows,
            $more + ['uuid' => 'l', 'element-uuid' => 'id'],
        );
        yield [MalformedParametersException::class, 'tll', $create([], ['tll' => 1])];
        yield [MalformedParametersException::class, '1h', $create([], ['ttl' => '1h'])];
        yield [NotValidKeyElementInListException::class, 'position 1', $create([['id' => 1], []])];
        yield [\ValueError::class, '41', $create([['id' => 41], ['id' => '41']])];
        yield [\ValueError::class, '7', static fn ($client) => $client->pushElement('l', 7, [])];
        yield [ListElementDoesNotExistsException::class, '8', fn ($client) => $client->updateElement('l', 8, [])];
        yield [ListDoesNotExistsException::class, 'gone', static fn ($client) => $client->updateTtl('gone', 1)];
    }
}

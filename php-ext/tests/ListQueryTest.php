<?php

declare(strict_types=1);

namespace Larder\Tests;

use Larder\Query;
use Larder\Store;
use Larder\Tests\Fixtures\Suit;
use Larder\Tests\Support\TestCase;

final class ListQueryTest extends TestCase
{
    private const PLACES = [
        [
            'id' => 1, 'title' => 'Pizzeria da Mario', 'group' => 45, 'rate' => 4, 'code' => '007', 'open' => true,
            'tags' => ['pizza', 'bar'], 'since' => '2020-05-01', 'at' => ['lat' => 41.9029, 'lng' => 12.4964],
        ],
        [
            'id' => 2, 'title' => 'Caffè della Città', 'group' => '45', 'rate' => 'N/A', 'code' => '7', 'open' => false,
            'tags' => ['bar'], 'since' => '2021-01-15', 'at' => ['lat' => 41.9001, 'lng' => 12.4964],
        ],
        [
            'id' => 3, 'title' => 'bar MARIOLINO', 'group' => 46, 'rate' => 4.5, 'code' => null,
            'tags' => [], 'since' => '2019-12-31', 'at' => ['lat' => 45.4642, 'lng' => 9.19],
        ],
    ];

    private Query $all;

    protected function setUp(): void
    {
        parent::setUp();
        $this->all = Store::temporary()->createList('places', self::PLACES, id: 'id', chunkSize: 2)->query();
    }

    public function testEveryOperator(): void
    {
        $cases = [
            [[1, 2], 'group', '45', '='],
            [[3], 'group', 45, '!='],
            [[1], 'code', '007', '='],
            [[3], 'code', null, '='],
            [[3], 'open', null, '='],
            [[1], 'open', '1', '='],
            [[1, 3], 'rate', '3', '>'],
            [[3], 'rate', 4.5, '>='],
            [[1], 'rate', 4.5, '<'],
            [[1, 3], 'rate', 4.5, '<='],
            [[1], 'rate', [3, 4], 'BETWEEN'],
            [[1, 3], 'id', ['1', 3, 9], 'IN_ARRAY'],
            [[2], 'id', [1, 3], 'NOT_IN'],
            [[1, 2], 'tags', 'bar', 'IN_ARRAY_INVERSED'],
            [[1], 'tags', ['pizza', 'sushi'], 'ARRAY_MATCH'],
            [[2], 'title', 'CITTÀ', 'CONTAINS'],
            [[1, 3], 'title', 'mario', 'CONTAINS'],
            [[], 'title', 'Bar', 'STARTS_WITH'],
            [[1], 'title', 'Mario', 'ENDS_WITH'],
            [[2], 'title', 'CAFFE cit', 'MATCH'],
            [[1], ['title', 'code'], '007 mario', 'MATCH'],
            [[1], 'since', '2020-05-01', 'EQUALS_DATE'],
            [[2], 'since', '2020-05-01', 'GT_DATE'],
            [[1, 2], 'since', new \DateTimeImmutable('2020-05-01 UTC'), 'GTE_DATE'],
            [[3], 'since', '2020-05-01', 'LT_DATE'],
            [[1, 3], 'since', '2020-05-01', 'LTE_DATE'],
            [[3], 'at.lat', 45, '>'],
        ];
        foreach ($cases as [$ids, $field, $operand, $operator]) {
            $query = $this->all->addCriteria($field, $operand, $operator);
            self::assertIds($ids, $query, json_encode([$field, $operator, $operand]));
        }
    }

    public function testAllCriteriaApply(): void
    {
        $two = $this->all->addCriteria('title', 'a', 'CONTAINS')->addCriteria('group', 45);

        self::assertIds([2], $two->addCriteria('open', false));
        self::assertIds([], $two->addCriteria('open', false)->addCriteria('id', 1));
        self::assertIds([1, 2], $two, 'A query is immutable.');
        self::assertIds([2], $two->anyOf(
            static fn ($query) => $query->addCriteria('code', '7')->addCriteria('open', false),
            static fn ($query) => $query->addCriteria('id', 3),
        ));
    }

    public function testItSortsBeforeItLimits(): void
    {
        self::assertIds([3, 2], $this->all->limit(2)->orderBy('id', 'DESC'));
        self::assertIds([3, 2, 1], $this->all->orderBy('title'));
        self::assertIds([3, 1, 2], $this->all->orderBy('group', 'DESC'));
        self::assertIds([2, 1, 3], $this->all->orderBy('group')->orderBy('id', 'DESC'));
    }

    public function testPaging(): void
    {
        self::assertIds([3], $this->all->limit(2, 1));
        self::assertIds([1, 2, 3], $this->all->limit(10));
        self::assertIds([], $this->all->limit(10, 10));
        self::assertSame(3, $this->all->limit(1)->getCount());
    }

    public function testTheFirstResultIsTheFirstMatch(): void
    {
        self::assertSame(self::PLACES[1], $this->all->addCriteria('id', 1, '>')->getFirstResult());
        self::assertNull($this->all->addCriteria('id', 9)->getFirstResult());
    }

    public function testNearFiltersAndSortsByDistance(): void
    {
        self::assertIds([2, 1], $this->all->near('at.lat', 'at.lng', 41.9, 12.4964, 500));
        self::assertIds([2], $this->all->near('at.lat', 'at.lng', 41.9, 12.4964, 300));
    }

    public function testAFacetIgnoresItsOwnCriteria(): void
    {
        $query = $this->all->addCriteria('group', 46)->addCriteria('title', 'mario', 'CONTAINS')->select('id');
        $facets = [[45, 1], [46, 1]];

        self::assertSame($facets, $query->getFacets('group'));
        self::assertSame(
            ['rows' => [['id' => 3]], 'total' => 1, 'facets' => ['group' => $facets]],
            $query->getPage(facets: ['group']),
        );
    }

    public function testAggregates(): void
    {
        $query = $this->all;

        self::assertEquals([6, 1, 3, 2], [$query->sum('id'), $query->min('id'), $query->max('id'), $query->avg('id')]);
        self::assertSame(8.5, $query->sum('rate'));
        self::assertNull($query->addCriteria('id', 9)->avg('rate'));
    }

    public function testTimesEnumsAndObjectsAreQueriedByWhatTheyHold(): void
    {
        $query = Store::temporary()->createList('games', [
            (object) ['id' => 1, 'suit' => Suit::Spades, 'at' => new \DateTime('2024-01-01 12:00 Europe/Rome')],
            (object) ['id' => 2, 'suit' => Suit::Hearts, 'at' => new \DateTimeImmutable('2024-01-01 11:30 UTC')],
        ])->query();

        self::assertIds([2], $query->addCriteria('suit', 'H'));
        self::assertIds([1], $query->addCriteria('suit', Suit::Spades));
        self::assertIds([2], $query->addCriteria('at', '2024-01-01T11:15:00Z', 'GT_DATE'));
        self::assertIds([2, 1], $query->orderBy('at', 'DESC'));
    }

    public function testMistakesAreErrorsThatNameThem(): void
    {
        $strict = Store::temporary()->createList('strict', self::PLACES, fields: ['title', 'rate'])->query();
        $mistakes = [
            'LIKE' => fn () => $this->all->addCriteria('title', 'x', 'LIKE'),
            'SIDEWAYS' => fn () => $this->all->orderBy('title', 'SIDEWAYS'),
            'someday' => fn () => $this->all->addCriteria('since', 'someday', 'GT_DATE'),
            'BETWEEN' => fn () => $this->all->addCriteria('rate', [1], 'BETWEEN'),
            'limit' => fn () => $this->all->limit(-1),
            'title' => static fn () => $strict->addCriteria('titel', 'x'),
        ];
        foreach ($mistakes as $named => $build) {
            self::assertThrows(\ValueError::class, $named, static fn () => $build()->getResults());
        }
    }

    private static function assertIds(array $ids, Query $query, string $message = ''): void
    {
        self::assertSame($ids, array_column($query->getResults(), 'id'), $message);
        self::assertSame($ids, array_column(iterator_to_array($query, false), 'id'), $message);
    }
}

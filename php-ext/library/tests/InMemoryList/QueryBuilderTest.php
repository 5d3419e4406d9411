<?php

declare(strict_types=1);

namespace Larder\Library\Tests\InMemoryList;

use Larder\InMemoryList\Client;
use Larder\InMemoryList\QueryBuilder;
use Larder\Store;
use PHPUnit\Framework\TestCase;

final class QueryBuilderTest extends TestCase
{
    private const PLACES = [
        ['id' => 1, 'title' => 'Da Mario', 'rate' => 5, 'tags' => ['pizza'],
            'in' => ['city' => 'Roma'], 'on' => '02/03/2020'],
        ['id' => 2, 'title' => 'Bar MARIO', 'rate' => 4, 'tags' => ['bar'],
            'in' => ['city' => 'Pisa'], 'on' => '01/04/2019'],
        ['id' => 3, 'title' => 'Luigi', 'rate' => 2, 'tags' => ['pizza'],
            'in' => ['city' => 'Roma'], 'on' => '03/01/2021'],
    ];

    /** @dataProvider queries */
    public function testAStoredListItsArrayAndAnyArrayAnswerAlike(array $ids, \Closure $build): void
    {
        $client = new Client(Store::temporary(['size' => '4M']));
        $collection = $client->create(self::PLACES, ['uuid' => 'l', 'element-uuid' => 'id']);
        foreach ([$client->query('l'), new QueryBuilder($collection), QueryBuilder::create(self::PLACES)] as $builder) {
            $build($builder);
            $results = array_map(static fn ($id) => self::PLACES[$id - 1], $ids);
            self::assertSame($results, $builder->getResults());
            self::assertSame([$results[0] ?? [], $results[1] ?? [], end($results) ?: []], [
                $builder->getFirstResult(),
                $builder->getResult(2),
                $builder->getLastResult(),
            ]);
            self::assertEqualsCanonicalizing($results, $builder->getShuffledResults());
        }
    }

    public static function queries(): iterable
    {
        yield [[1, 2, 3], fn ($q) => $q];
        yield [[2, 1], fn ($q) => $q->addCriteria('title', 'mario', 'CONTAINS')->orderBy('title')];
        yield [[1], fn ($q) => $q->addCriteria('id', 2, '!=')->addCriteria('rate', '3', '>')
            ->addCriteria('id', 9, '<')];
        yield [[3, 2], fn ($q) => $q->sortedBy('id', 'DESC')->limit(0, 2)];
        yield [[3], fn ($q) => $q->limit(2, 1)];
        yield [[1], fn ($q) => $q->limit(0, 1)];
        yield [[], fn ($q) => $q->limit(5, 10)];
        yield [[2, 3], fn ($q) => $q->addCriteria('id', ['2', '3'], 'ARRAY')];
        yield [[1, 3], fn ($q) => $q->addCriterion('tags', 'pizza', 'IN_ARRAY_INVERSED')];
        yield [[2], fn ($q) => $q->addCriterion('in.city', 'Pisa')];
        yield [[1, 3], fn ($q) => $q->addCriterion('on', '01/01/2020', 'GT_DATE', 'd/m/Y')];
        yield [[3, 1], fn ($q) => $q->sortedBy('on', 'DATE_DESC', 'd/m/Y')->limit(0, 2)];
        yield [[2, 1, 3], fn ($q) => $q->sortedBy('on', 'DATE_ASC', 'd/m/Y')];
        yield [[], fn ($q) => $q->addCriterion('title', 'nothing')];
    }

    public function testDatesSortAmongTheTextsOfAFormat(): void
    {
        $dates = [new \DateTime('2020-01-01'), '01/01/2015', new \DateTimeImmutable('2010-01-01')];
        $builder = QueryBuilder::create(array_map(static fn ($date) => ['on' => $date], $dates));
        $sorted = $builder->sortedBy('on', 'DATE_ASC', 'd/m/Y')->getResults();

        self::assertEquals(array_reverse($dates), array_column($sorted, 'on'));
    }

    public function testAnArrayStaysWhatItWasWhenItsListChanges(): void
    {
        $client = new Client($store = Store::temporary(['size' => '4M']));
        $changes = [
            fn () => $client->deleteElement('l', 0),
            fn () => $client->create([], ['uuid' => 'l']),
            fn () => $store->list('in-memory-list:l')->drop(),
            // As another process would.
            fn () => $store->list('in-memory-list:l')->remove('0'),
            fn () => $store->createList('in-memory-list:l', []),
        ];
        foreach ($changes as $change) {
            $before = QueryBuilder::create($collection = $client->create(self::PLACES, ['uuid' => 'l']));
            $change();
            self::assertSame([3, 3], [$before->getCount(), QueryBuilder::create($collection)->getCount()]);
        }
        $inPlace = $client->query('l');
        $client->delete('l');
        self::assertSame([[], []], [$inPlace->getResults(), $client->query('l')->getResults()]);
    }

    public function testAChangeToAnObjectOfTheArrayIsSeen(): void
    {
        $collection = (new Client(Store::temporary(['size' => '4M'])))->create([(object) ['rate' => 1]]);
        $collection[0]->rate = 5;

        self::assertSame(1, QueryBuilder::create($collection)->addCriteria('rate', 5)->getCount());
    }

    public function testJoinsAliasesAndAddedElements(): void
    {
        $builder = QueryBuilder::create(self::PLACES);
        $builder->removeElement(0);
        $builder->addElement(['id' => 4, 'rate' => 2, 'in' => ['city' => 'Roma']]);
        $builder->addElement(['id' => 5, 'rate' => 2, 'in' => ['city' => 'Bari']], 'last');
        $builder->join(['stars' => 2, 'label' => 'fair'], 'grade', 'rate', 'stars')
            ->addCriterion('in.city as city', 'Roma')
            ->addCriterion('grade.label as label', 'fair');

        $pick = static fn ($result) => [$result['id'], $result['city'], $result['label']];
        self::assertSame([[3, 'Roma', 'fair'], [4, 'Roma', 'fair']], array_map($pick, $builder->getResults()));
        self::assertSame(2, $builder->limit(0, 1)->getCount());
    }

    public function testAnUnknownOperatorIsNamed(): void
    {
        $this->expectExceptionMessage('LIKE');
        QueryBuilder::create(self::PLACES)->addCriterion('title', 'x', 'LIKE')->getResults();
    }
}

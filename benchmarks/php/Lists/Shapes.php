<?php

declare(strict_types=1);

namespace Larder\Bench\Lists;

use Larder\Query;
use Larder\RecordList;

final class Shapes
{
    private const PAGE = 'ORDER BY title LIMIT 30';

    /** Two dropdowns and a search box, sorted and paged. */
    public static function search(): Shape
    {
        return new Shape(
            'search',
            fn (RecordList $list, int $v): array => $list->query()
                ->addCriteria('title', Places::OWNERS[$v], 'CONTAINS')
                ->addCriteria('group_id', (string) (5 * $v + 1))
                ->addCriteria('rate', '3', '>')
                ->orderBy('title')
                ->limit(30)
                ->getResults(),
            'SELECT * FROM places WHERE title LIKE ? AND group_id = ? AND rate > 3 ' . self::PAGE,
            static fn (int $v): array => ['%' . Places::OWNERS[$v] . '%', 5 * $v + 1],
            self::index('group_id, title, rate'),
        );
    }

    /** @return list<Shape> */
    public static function others(int $records): array
    {
        return [...self::filters(), ...self::sorts($records), ...self::texts(), self::facets(), self::near()];
    }

    /** @return list<Shape> */
    private static function filters(): array
    {
        $cities = static fn (int $v): array => array_map(Places::city(...), range($v + 1, 200, 40));
        $month = static fn (int $v): array => [Places::day(300 * $v), Places::day(300 * $v + 30)];

        return [
            new Shape(
                'unselective filter',
                fn (RecordList $list, int $v) => self::page($list->query()->addCriteria('group_id', $v, '>')),
                'SELECT * FROM places WHERE group_id > ? ' . self::PAGE,
                static fn (int $v): array => [$v],
                self::index('title, group_id'),
            ),
            new Shape(
                'nested field',
                fn (RecordList $list, int $v) => self::page($list->query()->addCriteria('address.zip', 10_000 + $v)),
                "SELECT * FROM places WHERE json_extract(address, '$.zip') = ? " . self::PAGE,
                static fn (int $v): array => [10_000 + $v],
                self::index("json_extract(address, '$.zip'), title"),
            ),
            new Shape(
                'IN',
                fn (RecordList $list, int $v) => self::page($list->query()->addCriteria('city', $cities($v), 'IN')),
                'SELECT * FROM places WHERE city IN (?, ?, ?, ?, ?) ' . self::PAGE,
                $cities,
                self::index('city, title'),
            ),
            new Shape(
                'dates',
                fn (RecordList $list, int $v) => self::page($list->query()
                    ->addCriteria('opened', $month($v)[0], 'GTE_DATE')
                    ->addCriteria('opened', $month($v)[1], 'LT_DATE')
                    ->orderBy('opened')),
                'SELECT * FROM places WHERE opened >= ? AND opened < ? ORDER BY opened, title LIMIT 30',
                $month,
                self::index('opened, title'),
            ),
        ];
    }

    /** @return list<Shape> */
    private static function sorts(int $records): array
    {
        $from = static fn (string $name, int $offset): Shape => new Shape(
            $name,
            fn (RecordList $list, int $v) => $list->query()->orderBy('title')->limit($offset + $v, 30)->getResults(),
            'SELECT * FROM places ' . self::PAGE . ' OFFSET ?',
            static fn (int $v): array => [$offset + $v],
            self::index('title'),
        );

        return [
            $from('sort only', 0),
            $from('deep page', intdiv($records, 2)),
            new Shape(
                'sort by two keys',
                fn (RecordList $list, int $v) => $list->query()
                    ->orderBy('rate', 'DESC')->orderBy('id')->limit($v, 30)->getResults(),
                'SELECT * FROM places ORDER BY rate DESC, id LIMIT 30 OFFSET ?',
                static fn (int $v): array => [$v],
                self::index('rate DESC, id'),
            ),
        ];
    }

    /** @return list<Shape> */
    private static function texts(): array
    {
        $fill = 'INSERT INTO words (rowid, text) SELECT rowid,';

        return [
            new Shape(
                'text only, counted',
                fn (RecordList $list, int $v): array => [
                    [$list->query()->addCriteria('title', 'ria ' . Places::OWNERS[$v], 'CONTAINS')->getCount()],
                ],
                "SELECT count(*) FROM places WHERE title LIKE '%' || ? || '%'",
                static fn (int $v): array => ['ria ' . Places::OWNERS[$v]],
                "CREATE VIRTUAL TABLE words USING fts5(text, tokenize = trigram); $fill title FROM places",
                "SELECT count(*) FROM words WHERE words MATCH '\"' || ? || '\"'",
            ),
            new Shape(
                'MATCH',
                fn (RecordList $list, int $v) => self::page(
                    $list->query()->addCriteria(['title', 'city'], Places::OWNERS[$v] . ' pizz', 'MATCH'),
                ),
                "SELECT * FROM places WHERE ' ' || title || ' ' || city || ' ' LIKE '% ' || ? || ' %'
                    AND ' ' || title || ' ' || city LIKE '% pizz%' " . self::PAGE,
                static fn (int $v): array => [Places::OWNERS[$v]],
                "CREATE VIRTUAL TABLE words USING fts5(text, prefix = 4); $fill title || ' ' || city FROM places",
                "SELECT * FROM places WHERE rowid IN (SELECT rowid FROM words WHERE words MATCH ? || ' pizz*') "
                    . self::PAGE,
            ),
        ];
    }

    private static function facets(): Shape
    {
        return new Shape(
            'facets',
            fn (RecordList $list, int $v) => $list->query()->addCriteria('rate', $v % 5, '>')->getFacets('group_id'),
            'SELECT group_id, count(*) FROM places WHERE rate > ? GROUP BY group_id ORDER BY group_id',
            static fn (int $v): array => [$v % 5],
            self::index('group_id, rate'),
        );
    }

    /** SQLite is given a bounding box too, as anyone would who had no index for distances. */
    private static function near(): Shape
    {
        $metres = '12742018 * asin(sqrt(pow(sin(radians(lat - ?1) / 2), 2)
            + cos(radians(lat)) * cos(radians(?1)) * pow(sin(radians(lng - ?2) / 2), 2)))';

        return new Shape(
            'near',
            fn (RecordList $list, int $v) => $list->query()
                ->near('lat', 'lng', 41.75 + $v / 16, 12.5, 3000)->limit(30)->getResults(),
            "SELECT *, $metres AS metres FROM places
                WHERE lat BETWEEN ?1 - 0.027 AND ?1 + 0.027 AND lng BETWEEN ?2 - 0.037 AND ?2 + 0.037 AND metres <= 3000
                ORDER BY metres LIMIT 30",
            static fn (int $v): array => [41.75 + $v / 16, 12.5],
            self::index('lat, lng'),
        );
    }

    /** @return array<array-key, mixed> */
    private static function page(Query $query): array
    {
        return $query->orderBy('title')->limit(30)->getResults();
    }

    private static function index(string $columns): string
    {
        return "CREATE INDEX best ON places ($columns)";
    }
}

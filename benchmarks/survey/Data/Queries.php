<?php

declare(strict_types=1);

namespace Larder\Survey\Data;

/** The queries on the orders, for Larder and in SQL. */
final class Queries
{
    private const NEAR = '6371000 * acos(sin(radians(lat)) * sin(radians(38)) + '
        . 'cos(radians(lat)) * cos(radians(38)) * cos(radians(lng - 23.7))) < 50000';

    /** Each is timed as a count. */
    private const FILTERS = [
        '=' => [['status', '=', 'paid'], "status = 'paid'"],
        '!=' => [['country', '!=', 'JP'], "country != 'JP'"],
        'BETWEEN' => [['total', 'BETWEEN', [1000, 90_000]], 'total BETWEEN 1000 AND 90000'],
        'NOT_IN' => [['status', 'NOT_IN', ['open', 'paid']], "status NOT IN ('open', 'paid')"],
        'CONTAINS' => [['note', 'CONTAINS', 'ДОСТАВКА'], "instr(note, 'доставка')"],
        'STARTS_WITH' => [['customer', 'STARTS_WITH', 'Zoë'], "customer GLOB 'Zoë*'"],
        'ENDS_WITH' => [['note', 'ENDS_WITH', '注文'], "note GLOB '*注文'"],
        'MATCH' => [['note', 'MATCH', 'livree подар'], "instr(note, 'livrée') AND instr(note, 'подарок')"],
        'GTE_DATE' => [['placed', 'GTE_DATE', '2025-06-01'], "placed >= '2025-06-01'"],
        'ARRAY_MATCH' => [['labels', 'ARRAY_MATCH', ['gift']], "instr(labels, 'gift')"],
        'a nested field' => [['lines.0.quantity', '>', 7], "lines ->> '$[0].quantity' > 7"],
        'anyOf' => [['anyOf' => [[['total', '<', 900]], [['country', '=', 'PT']]]], "total < 900 OR country = 'PT'"],
    ];

    /** @return iterable<list<string>> name, kind, field, query, SQL and the answer */
    public static function answered(Sqlite $sqlite): iterable
    {
        foreach (self::all() as $name => [$kind, $field, $query, $sql]) {
            yield [$name, $kind, $field, Files::json($query), $sql, Files::json($sqlite->answer($kind, $sql))];
        }
    }

    /** @return iterable<string, array{string, string, array<string, mixed>, string}> */
    private static function all(): iterable
    {
        $count = 'SELECT count(*) FROM orders WHERE';
        foreach (self::FILTERS as $name => [$criterion, $condition]) {
            yield "count by $name" => ['count', '-', ['where' => [$criterion]], "$count $condition"];
        }
        $near = ['latField' => 'lat', 'lngField' => 'lng', 'lat' => 38.0, 'lng' => 23.7, 'metres' => 50_000];
        yield 'count by near' => ['count', '-', ['near' => $near], "$count " . self::NEAR];

        [$paid, $from] = [['where' => [['status', '=', 'paid']]], "FROM orders WHERE status = 'paid'"];
        $top = $paid + ['orderBy' => [['total', 'DESC']], 'limit' => 20];
        $topSql = "$from ORDER BY total DESC, id LIMIT 20";
        $deep = $paid + ['orderBy' => [['customer', 'ASC']], 'offset' => 500, 'limit' => 20];
        $facets = "SELECT country, count(*) $from GROUP BY 1 ORDER BY 1";

        yield 'first match' => ['first', '-', $paid, "SELECT * $from LIMIT 1"];
        yield '20 unsorted' => ['rows', '-', $paid + ['limit' => 20], "SELECT * $from LIMIT 20"];
        yield 'top 20' => ['rows', '-', $top, "SELECT * $topSql"];
        yield 'top 20, two fields' => ['rows', '-', $top + ['select' => ['id', 'note']], "SELECT id, note $topSql"];
        yield 'page 26 by name' => ['rows', '-', $deep, "SELECT * $from ORDER BY customer, id LIMIT 20 OFFSET 500"];
        yield 'facets' => ['facets', 'country', $paid, $facets];
        yield 'page' => ['page', 'country', $top, "SELECT * $topSql;SELECT count(*) $from;$facets"];
        foreach (['sum', 'min', 'max', 'avg'] as $function) {
            yield $function => [$function, 'total', $paid, "SELECT $function(total) $from"];
        }
    }
}

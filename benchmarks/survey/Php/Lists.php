<?php

declare(strict_types=1);

namespace Larder\Survey\Php;

use Larder\Query;
use Larder\RecordList;
use Larder\Store;
use Larder\Survey\Data\Files;
use Larder\Survey\Data\Sqlite;
use Larder\Survey\Operation;
use Larder\Survey\Worker;

/** A list of orders, against SQLite. Each size is loaded once, so its edits come after its queries. */
final class Lists
{
    private readonly ?Store $store;
    private RecordList $list;
    private Sqlite $sqlite;

    /** @var list<array<string, mixed>> */
    private array $orders = [];

    public function __construct(private readonly Worker $worker)
    {
        $this->store = $worker->isPeer ? null : Store::temporary(['size' => '512M']);
    }

    public function offer(): void
    {
        foreach (Files::COUNTS as $count) {
            $operations = [];
            foreach (Files::read("queries-$count") as [$name, $kind, $field, $json, $sql, $answer]) {
                $query = Files::parse($json);
                $operations[$name] = new Operation(
                    fn () => self::run(self::build($this->list->query(), $query), $kind, $field),
                    Files::parse($answer),
                    fn () => $this->sqlite->answer($kind, $sql),
                );
            }
            $this->worker->offer(
                "Survey, PHP lists: %s, $count orders",
                'SQLite, no index but the id',
                fn () => $this->load($count),
                $operations + $this->reads($count) + $this->edits($count),
            );
        }
    }

    /** @return array<string, Operation> */
    private function reads(int $count): array
    {
        $id = fn (int $turn): int => $turn * 7919 % $count + 1;
        $all = fn () => $this->sqlite->answer('rows', 'SELECT * FROM orders');
        $isAll = fn (array $rows): bool => array_values($rows) === $this->orders;
        $select = fn (string $kind, string $what, int $turn): mixed
            => $this->sqlite->answer($kind, "SELECT $what FROM orders WHERE id = ?", $id($turn));

        return [
            'find' => new Operation(
                fn (int $turn) => $this->list->find($id($turn)),
                fn (mixed $order, int $turn) => $order === $this->orders[$id($turn) - 1],
                fn (int $turn) => $select('first', '*', $turn),
            ),
            'has' => new Operation(
                fn (int $turn) => $this->list->has($id($turn)),
                true,
                fn (int $turn) => $select('count', 'count(*)', $turn) === 1,
            ),
            'toArray' => new Operation(fn () => $this->list->toArray(), $isAll, $all),
            'foreach' => new Operation(fn () => iterator_to_array($this->list), $isAll, $all),
            'list and count' => new Operation(fn () => $this->store->list('orders')->count(), $count),
            'rememberList, hit' => new Operation(fn () => count($this->store->rememberList('orders', $all)), $count),
            'lists' => new Operation(fn () => isset($this->store->lists()['orders']), true),
            'headers' => new Operation(fn () => $this->list->headers(), []),
            'ttl' => new Operation(fn () => $this->list->ttl(), null),
        ];
    }

    /** @return array<string, Operation> */
    private function edits(int $count): array
    {
        $id = fn (int $turn): int => $turn * 7919 % $count + 1;
        $push = fn () => $this->list->push(['id' => 0] + $this->orders[0]) === 0;
        $insert = fn () => $this->sqlite->insert(['id' => 0] + $this->orders[0]);
        $remove = fn () => $this->list->remove(0);
        $delete = fn () => $this->sqlite->change('DELETE FROM orders WHERE id = 0');
        [$add, $take] = $this->worker->isPeer ? [$insert, $delete] : [$push, $remove];
        $create = fn () => count($this->store->createList('copy', $this->orders, id: 'id')) === $count;

        return [
            'update' => new Operation(
                fn (int $turn) => $this->list->update($id($turn), ['total' => $turn]),
                true,
                fn (int $turn) => $this->sqlite->change('UPDATE orders SET total = ? WHERE id = ?', $turn, $id($turn)),
            ),
            'push' => new Operation($push, fn (bool $pushed) => $pushed && $take(), $insert),
            'remove' => new Operation($remove, true, $delete, $add),
            'expire' => new Operation(fn () => $this->list->expire(3600), true),
            'createList' => new Operation($create, true, fn () => (bool) new Sqlite($this->orders)),
            'drop' => new Operation(fn () => $this->store->list('copy')->drop(), true, before: $create),
        ];
    }

    private function load(int $count): void
    {
        if (count($this->orders) === $count) {
            return;
        }
        $this->orders = array_map(Files::parse(...), Files::lines("orders-$count"));
        if ($this->store === null) {
            $this->sqlite = new Sqlite($this->orders);
        } else {
            $this->list = $this->store->createList('orders', $this->orders, id: 'id');
        }
    }

    /** @param array<string, mixed> $parts a query in its JSON form */
    private static function build(Query $query, array $parts): Query
    {
        foreach ($parts['where'] ?? [] as $criterion) {
            $query = isset($criterion['anyOf'])
                ? $query->anyOf(...array_map(self::alternative(...), $criterion['anyOf']))
                : $query->addCriteria($criterion[0], $criterion[2], $criterion[1]);
        }
        $query = isset($parts['near']) ? $query->near(...array_values($parts['near'])) : $query;
        $query = isset($parts['orderBy']) ? $query->orderBy(...$parts['orderBy'][0]) : $query;
        $query = isset($parts['select']) ? $query->select(...$parts['select']) : $query;

        return isset($parts['limit']) ? $query->limit($parts['offset'] ?? 0, $parts['limit']) : $query;
    }

    /** @param list<mixed> $criteria */
    private static function alternative(array $criteria): \Closure
    {
        return static fn (Query $query): Query => self::build($query, ['where' => $criteria]);
    }

    private static function run(Query $query, string $kind, string $field): mixed
    {
        if ($kind === 'page') {
            ['rows' => $rows, 'total' => $total, 'facets' => $facets] = $query->getPage([$field]);

            return [$rows, $total, array_values($facets)];
        }

        return match ($kind) {
            'rows' => $query->getResults(),
            'first' => $query->getFirstResult(),
            'count' => $query->getCount(),
            'facets' => $query->getFacets($field),
            default => $query->$kind($field),
        };
    }
}

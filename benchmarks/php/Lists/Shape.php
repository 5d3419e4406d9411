<?php

declare(strict_types=1);

namespace Larder\Bench\Lists;

use Larder\Bench\Side;
use Larder\RecordList;

/**
 * One kind of query, for Larder and in SQL. Its operands change from call to call.
 *
 * @phpstan-type Rows array<array-key, mixed>
 */
final class Shape
{
    private const VARIANTS = 10;

    /**
     * @param \Closure(RecordList, int): Rows $query runs a variant
     * @param \Closure(int): list<mixed> $operands of that variant, in SQL
     * @param string $index creates SQLite's best indexes
     * @param string|null $indexedSql when only other SQL can use them
     */
    public function __construct(
        public readonly string $name,
        private readonly \Closure $query,
        private readonly string $sql,
        private readonly \Closure $operands,
        private readonly string $index,
        private readonly ?string $indexedSql = null,
    ) {
    }

    /** @return array{Side, Side, Side} Larder, SQLite without an index, and SQLite with its best */
    public function sides(RecordList $list, Sqlite $plain, Sqlite $indexed): array
    {
        $scan = $plain->prepare($this->sql);
        $seek = $indexed->index($this->index)->prepare($this->indexedSql ?? $this->sql);

        return [
            $this->side('Larder', $list, fn (int $variant): array => ($this->query)($list, $variant)),
            $this->side("$plain->name, no index", $list, fn (int $v): array => $scan(($this->operands)($v))),
            $this->side("$plain->name, best index", $list, fn (int $v): array => $seek(($this->operands)($v))),
        ];
    }

    /**
     * Every result is counted, and the first of each variant is compared with Larder's, row by row.
     *
     * @param \Closure(int): Rows $run
     */
    public function side(string $label, RecordList $list, \Closure $run): Side
    {
        $variants = range(0, self::VARIANTS - 1);
        $expected = array_map(fn (int $variant): array => self::digest(($this->query)($list, $variant)), $variants);
        /** @var int $made */
        $made = 0;

        return Side::ofLoop($label, function (int $calls) use ($label, $run, $expected, &$made): void {
            for ($end = $made + $calls; $made < $end; ++$made) {
                $variant = $made % self::VARIANTS;
                $rows = $run($variant);
                $right = $made < self::VARIANTS
                    ? self::digest($rows) === $expected[$variant]
                    : count($rows) === count($expected[$variant]);
                if (!$right) {
                    throw new \UnexpectedValueException("$label and Larder disagree on $this->name, variant $variant.");
                }
            }
        });
    }

    /**
     * The first two columns: an id and a title, or a value and its count.
     *
     * @param Rows $rows
     * @return list<list<mixed>>
     */
    private static function digest(array $rows): array
    {
        /** @var list<array<array-key, mixed>> $rows */
        return array_map(static fn (array $row): array => array_slice(array_values($row), 0, 2), $rows);
    }
}

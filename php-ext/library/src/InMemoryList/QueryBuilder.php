<?php

declare(strict_types=1);

namespace Larder\InMemoryList;

use Larder\InMemoryList\Exceptions\ListElementDoesNotExistsException;
use Larder\NotFoundException;
use Larder\Query;
use Larder\RecordList;
use Larder\Store;

/** The query builders of mauretto78/in-memory-list and mauretto78/array-query, on Larder's queries. */
final class QueryBuilder
{
    private const FIELDS = Elements::ELEMENT . '.';

    /** Holds an array while it is queried. */
    private static ?Store $scratch = null;

    /** @var array<array-key, mixed> */
    private array $elements = [];
    private ?RecordList $list = null;

    /** @var list<\Closure(Query): Query> */
    private array $steps = [];

    /** @var array<string, string> each alias and its path */
    private array $aliases = [];

    /** @var array{int, int}|null */
    private ?array $limit = null;

    /** @var array{path: string, format: string, sign: int}|null */
    private ?array $dateOrder = null;

    /** @param array<array-key, mixed>|RecordList $collection any array, or a list from `Client::query()` */
    public function __construct(array|RecordList $collection)
    {
        $this->setCollection($collection);
    }

    /** @param array<array-key, mixed> $collection */
    public static function create(array $collection): self
    {
        return new self($collection);
    }

    /** @param array<array-key, mixed>|RecordList $collection */
    public function setCollection(array|RecordList $collection): void
    {
        $this->elements = \is_array($collection) ? $collection : [];
        $this->list = \is_array($collection) ? null : $collection;
    }

    /** Changes what this builder queries, and not the stored list. */
    public function addElement(mixed $element, string|int|null $key = null): void
    {
        $elements = $this->elements();
        if ($key === null) {
            $elements[] = $element;
        } else {
            $elements[$key] = $element;
        }
        $this->setCollection($elements);
    }

    /** Changes what this builder queries, and not the stored list. */
    public function removeElement(string|int $key): void
    {
        $elements = $this->elements();
        if (!\array_key_exists($key, $elements)) {
            throw new ListElementDoesNotExistsException("There is no element $key.");
        }
        $this->setCollection(array_diff_key($elements, [$key => null]));
    }

    /**
     * Keeps the elements whose `$parentKey` is the `$foreignKey` of `$row`, and gives each that row under `$name`.
     *
     * @param array<array-key, mixed> $row
     */
    public function join(array $row, string $name, string $parentKey, string $foreignKey): self
    {
        $isParent = static fn (mixed $element): bool => isset($row[$foreignKey])
            && Elements::field($element, $parentKey) === $row[$foreignKey];
        $join = static fn (mixed $element): mixed => self::with($element, $name, $row);
        $this->setCollection(array_map($join, array_filter($this->elements(), $isParent)));

        return $this;
    }

    /** @param string $key a path, or `path as name`, which also copies the value to that field of each result */
    public function addCriteria(string $key, mixed $value, string $operator = '=', ?string $dateFormat = null): self
    {
        $parts = explode(' as ', $key, 2);
        if (isset($parts[1])) {
            $this->aliases[$parts[1]] = $parts[0];
        }
        $field = self::FIELDS . $parts[0];
        $this->steps[] = static fn (Query $query): Query => $query->addCriteria($field, $value, $operator, $dateFormat);

        return $this;
    }

    public function addCriterion(string $key, mixed $value, string $operator = '=', ?string $dateFormat = null): self
    {
        return $this->addCriteria($key, $value, $operator, $dateFormat);
    }

    public function orderBy(string $key, string $order = 'ASC'): self
    {
        $this->steps[] = static fn (Query $query): Query => $query->orderBy(self::FIELDS . $key, $order);

        return $this;
    }

    /**
     * @param string $operator `ASC`, `DESC`, `DATE_ASC` or `DATE_DESC`
     * @param string|null $format How the dates are written. Such a key comes before any other.
     */
    public function sortedBy(string $key, string $operator = 'ASC', ?string $format = null): self
    {
        $order = str_starts_with($operator, 'DATE_') ? substr($operator, \strlen('DATE_')) : $operator;
        if ($format === null || !\in_array($order, ['ASC', 'DESC'], true)) {
            return $this->orderBy($key, $order);
        }
        $this->dateOrder = ['path' => $key, 'format' => $format, 'sign' => $order === 'ASC' ? 1 : -1];

        return $this;
    }

    public function limit(int $offset, int $length): self
    {
        if ($offset < 0 || $length < 0) {
            throw new \ValueError('The offset and the length must be zero or more.');
        }
        $this->limit = [$offset, $length];

        return $this;
    }

    /** @return list<mixed> */
    public function getResults(): array
    {
        return $this->results(...$this->limit ?? [0, PHP_INT_MAX]);
    }

    /** @return mixed the result with this number, counting from 1, or else an empty array */
    public function getResult(int $n): mixed
    {
        [$offset, $length] = $this->limit ?? [0, PHP_INT_MAX];

        return $n < 1 || $n > $length ? [] : $this->results($offset + $n - 1, 1)[0] ?? [];
    }

    public function getFirstResult(): mixed
    {
        return $this->getResult(1);
    }

    public function getLastResult(): mixed
    {
        return \array_slice($this->getResults(), -1)[0] ?? [];
    }

    /** @return list<mixed> */
    public function getShuffledResults(): array
    {
        $results = $this->getResults();
        shuffle($results);

        return $results;
    }

    /** The number of matches, whatever the limit. */
    public function getCount(): int
    {
        return $this->run(static fn (Query $query): int => $query->getCount());
    }

    private static function with(mixed $element, string $name, mixed $value): mixed
    {
        // @mago-expect analysis:invalid-type-cast only the public properties are queried
        $fields = \is_array($element) || \is_object($element) ? (array) $element : [];
        $fields[$name] = $value;

        return $element instanceof \stdClass ? (object) $fields : $fields;
    }

    /** @return array<array-key, mixed> */
    private function elements(): array
    {
        return $this->list === null ? $this->elements : Elements::read($this->list);
    }

    /** @return list<mixed> */
    private function results(int $offset, int $length): array
    {
        $order = $this->dateOrder;
        /** @var list<array{element: mixed}> $records */
        $records = $this->run(
            static fn (Query $query): array => ($order ? $query : $query->limit($offset, $length))->getResults(),
        );
        $results = array_column($records, Elements::ELEMENT);
        if ($order !== null) {
            $results = \array_slice(self::byDate($results, ...$order), $offset, $length);
        }
        foreach ($this->aliases as $name => $path) {
            $alias = static fn (mixed $result): mixed => self::with($result, $name, Elements::field($result, $path));
            $results = array_map($alias, $results);
        }

        return $results;
    }

    /**
     * @param list<mixed> $results
     * @return list<mixed> with unreadable dates as the earliest
     */
    private static function byDate(array $results, string $path, string $format, int $sign): array
    {
        $times = array_map(static function (mixed $result) use ($path, $format, $sign): float {
            /** @var mixed $value */
            $value = Elements::field($result, $path);
            /** @var mixed $date */
            $date = \is_string($value) ? \DateTimeImmutable::createFromFormat("!$format", $value) : $value;
            $time = $date instanceof \DateTimeInterface ? $date->getTimestamp() + (int) $date->format('u') / 1e6 : -INF;

            return $sign * $time;
        }, $results);
        asort($times);

        return array_map(static fn (int $position): mixed => $results[$position], array_keys($times));
    }

    /**
     * @template T
     * @param \Closure(Query): T $finish
     * @return T
     */
    private function run(\Closure $finish): mixed
    {
        try {
            if ($this->list !== null) {
                return $finish($this->queryOn($this->list));
            }
        } catch (NotFoundException) {
            // A list that has gone has no elements.
        }
        self::$scratch ??= Store::temporary(['remote' => null]);
        $copy = self::$scratch->createList(bin2hex(random_bytes(8)), Elements::records($this->elements));
        try {
            return $finish($this->queryOn($copy));
        } finally {
            $copy->drop();
        }
    }

    private function queryOn(RecordList $list): Query
    {
        $query = $list->query();
        foreach ($this->steps as $step) {
            $query = $step($query);
        }

        return $query;
    }
}

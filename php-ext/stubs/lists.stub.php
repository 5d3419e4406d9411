<?php

/** The classes of Larder's lists, for editors and type checkers. Never include this file. */

declare(strict_types=1);

namespace Larder;

/**
 * The list with a given name, whichever version is current. Once it has been dropped or has expired, its methods throw
 * `NotFoundException`.
 *
 * `foreach` gives each id and its record, from one version, decoding one chunk at a time.
 *
 * @implements \IteratorAggregate<mixed, mixed>
 */
final class RecordList implements \IteratorAggregate, \Countable
{
    private function __construct()
    {
    }

    public function name(): string
    {
    }

    public function count(): int
    {
    }

    /** @return \Iterator<mixed, mixed> */
    public function getIterator(): \Iterator
    {
    }

    /** @return list<mixed> */
    public function toArray(): array
    {
    }

    /** The record with this id, or null. Ids compare as `=` does, so '7' finds 7. */
    public function find(mixed $id): mixed
    {
    }

    public function has(mixed $id): bool
    {
    }

    /**
     * Appends a record, and returns its id.
     *
     * @throws \ValueError The id is missing or taken.
     */
    public function push(mixed $record): mixed
    {
    }

    /** Merges fields into a record, or replaces one that has no fields. Says whether the id was present. */
    public function update(mixed $id, mixed $changes): bool
    {
    }

    /** Says whether the id was present. */
    public function remove(mixed $id): bool
    {
    }

    /** @return array<array-key, mixed> */
    public function headers(): array
    {
    }

    /** The seconds left, or null if the list never expires. */
    public function ttl(): ?float
    {
    }

    /** Gives the list a new time to live, and says whether it still existed. */
    public function expire(int|float|null $ttl): bool
    {
    }

    /** Deletes the list, and says whether it still existed. */
    public function drop(): bool
    {
    }

    public function query(): Query
    {
    }
}

/**
 * An immutable query: it filters, then sorts, then limits. Each run sees one version of the list.
 *
 * A field is a name, or a path such as `address.city`. A bad operator, operand or field throws `ValueError`.
 *
 * @implements \IteratorAggregate<int, mixed>
 */
final class Query implements \IteratorAggregate
{
    private function __construct()
    {
    }

    /**
     * @param string|list<string> $field Only `MATCH` takes several.
     * @param string|null $dateFormat How the dates are written, such as `d/m/Y`, unless in ISO 8601.
     */
    public function addCriteria(
        array|string $field,
        mixed $value,
        string $operator = '=',
        ?string $dateFormat = null,
    ): Query {
    }

    /** @param callable(Query): Query ...$alternatives Each is given an empty query, and returns it with criteria. */
    public function anyOf(callable ...$alternatives): Query
    {
    }

    /** Keeps the records within a distance, and sorts by it after any `orderBy()`. */
    public function near(string $latField, string $lngField, float $lat, float $lng, float $metres): Query
    {
    }

    /** Adds a key to sort by. */
    public function orderBy(string $field, string $direction = 'ASC'): Query
    {
    }

    /** `limit($length)` or `limit($offset, $length)`, as in SQL. */
    public function limit(int $offsetOrLength, ?int $length = null): Query
    {
    }

    /** Makes each result an array of only these fields. */
    public function select(string ...$fields): Query
    {
    }

    /** @return list<mixed> */
    public function getResults(): array
    {
    }

    /** The first result, or null. */
    public function getFirstResult(): mixed
    {
    }

    /** The number of matches, whatever the limit. */
    public function getCount(): int
    {
    }

    /**
     * Counts each value of a field among the matches, ignoring the criteria on that field.
     *
     * @return list<array{mixed, int}> Each value and its count, in the values' order.
     */
    public function getFacets(string $field): array
    {
    }

    /**
     * @param list<string> $facets
     * @return array{rows: list<mixed>, total: int, facets: array<string, list<array{mixed, int}>>}
     */
    public function getPage(array $facets = []): array
    {
    }

    public function sum(string $field): int|float
    {
    }

    public function min(string $field): mixed
    {
    }

    public function max(string $field): mixed
    {
    }

    public function avg(string $field): int|float|null
    {
    }

    /** @return \Iterator<int, mixed> */
    public function getIterator(): \Iterator
    {
    }
}

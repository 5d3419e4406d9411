<?php

declare(strict_types=1);

namespace Larder\Survey\Data;

/** The orders in SQLite, in memory, with an index on the id alone. */
final class Sqlite
{
    private const NESTED = ['labels', 'lines'];

    private readonly \PDO $database;

    /** @var array<string, \PDOStatement> */
    private array $statements = [];

    /** @param list<array<string, mixed>> $orders */
    public function __construct(array $orders)
    {
        $this->database = new \PDO('sqlite::memory:');
        $this->database->exec('CREATE TABLE orders (id INTEGER PRIMARY KEY, customer, country, status, total INTEGER, '
            . 'placed, note, lat REAL, lng REAL, labels, lines)');
        $this->database->beginTransaction();
        array_map($this->insert(...), $orders);
        $this->database->commit();
    }

    /** @param array<string, mixed> $order */
    public function insert(array $order): bool
    {
        foreach (self::NESTED as $field) {
            $order[$field] = Files::json($order[$field]);
        }

        return $this->change('INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)', ...array_values($order));
    }

    public function change(string $sql, mixed ...$parameters): bool
    {
        return $this->run($sql, $parameters)->rowCount() === 1;
    }

    /** The answer in the form that Larder gives to that kind of query. */
    public function answer(string $kind, string $sql, mixed ...$parameters): mixed
    {
        return match ($kind) {
            'rows' => array_map(self::record(...), $this->run($sql, $parameters)->fetchAll(\PDO::FETCH_ASSOC)),
            'first' => $this->answer('rows', $sql, ...$parameters)[0] ?? null,
            'facets' => $this->run($sql, $parameters)->fetchAll(\PDO::FETCH_NUM),
            'page' => array_map($this->answer(...), ['rows', 'count', 'facet lists'], explode(';', $sql)),
            'facet lists' => [$this->answer('facets', $sql)],
            default => $this->run($sql, $parameters)->fetchAll(\PDO::FETCH_COLUMN)[0],
        };
    }

    /** @param array<mixed> $parameters */
    private function run(string $sql, array $parameters): \PDOStatement
    {
        $statement = $this->statements[$sql] ??= $this->database->prepare($sql);
        $statement->execute($parameters);

        return $statement;
    }

    /**
     * @param array<string, mixed> $row
     * @return array<string, mixed>
     */
    private static function record(array $row): array
    {
        foreach (isset($row['lines']) ? self::NESTED : [] as $field) {
            $row[$field] = json_decode($row[$field], true);
        }

        return $row;
    }
}

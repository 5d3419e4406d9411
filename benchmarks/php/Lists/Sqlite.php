<?php

declare(strict_types=1);

namespace Larder\Bench\Lists;

/**
 * The records as a table `places`, in memory, with nested values as JSON. It goes through PDO, since the
 * SQLite3 class runs each query up to its first row twice.
 */
final class Sqlite
{
    private const TYPES = ['int' => 'INTEGER', 'bool' => 'INTEGER', 'float' => 'REAL'];

    public readonly string $name;
    private readonly \PDO $database;

    /** @param \Generator<int, array<array-key, mixed>> $records */
    public function __construct(\Generator $records)
    {
        $this->database = new \PDO('sqlite::memory:');
        $this->name = 'SQLite ' . (string) $this->database->getAttribute(\PDO::ATTR_SERVER_VERSION);
        $first = $records->current() ?? [];
        $columns = array_map(
            static fn (int|string $name): string => "$name " . (self::TYPES[get_debug_type($first[$name])] ?? 'TEXT'),
            array_keys($first),
        );
        $this->database->exec('BEGIN; CREATE TABLE places (' . implode(', ', $columns) . ')');
        $insert = $this->prepare('INSERT INTO places VALUES (?' . str_repeat(', ?', count($columns) - 1) . ')');
        $flatten = static fn (mixed $value): mixed => is_array($value) ? json_encode($value) : $value;
        foreach ($records as $record) {
            $insert(array_map($flatten, array_values($record)));
        }
        $this->database->exec('COMMIT; BEGIN');
    }

    /** Replaces the indexes with those that `$sql` creates. */
    public function index(string $sql): self
    {
        $this->database->exec("ROLLBACK; BEGIN; $sql; ANALYZE");

        return $this;
    }

    /** @return \Closure(list<mixed>): array<array-key, mixed> runs the statement, which is prepared only once */
    public function prepare(string $sql): \Closure
    {
        $statement = $this->database->prepare($sql) ?: throw new \RuntimeException("SQLite refuses $sql");

        return static function (array $values) use ($statement): array {
            foreach (array_keys($values) as $at) {
                $whole = is_int($values[$at]) || is_bool($values[$at]);
                $statement->bindValue((int) $at + 1, $values[$at], $whole ? \PDO::PARAM_INT : \PDO::PARAM_STR);
            }
            $statement->execute();

            return $statement->fetchAll(\PDO::FETCH_ASSOC);
        };
    }
}

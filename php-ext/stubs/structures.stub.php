<?php

/**
 * Redis's data structures, for editors and type checkers. Never include this file.
 *
 * The methods between the markers come from the command table: `UPDATE_SIGNATURES=1 cargo test signatures`.
 */

declare(strict_types=1);

namespace Larder;

/**
 * Redis's commands, with their arguments in Redis's order. Any of them may throw a subclass of `Larder\Exception`.
 *
 * An array stands for its values. In `hset()`, `hmset()`, `mset()` and `msetnx()` it stands for its keys and values,
 * and in `zadd()` it maps members to scores.
 */
final class Structures
{
    private function __construct()
    {
    }

    /** Runs any command, and returns the raw reply: a string, an integer, null or a list of those. */
    public function call(string $command, string|int|float|array ...$arguments): mixed
    {
    }

    /**
     * Runs what `$queue` queues on its argument as one atomic change.
     *
     * @param callable(Transaction): mixed $queue
     * @param list<string|int> $watch
     * @return list<mixed>|null The replies; or null, with nothing run, if a watched key has changed since this call began.
     * @throws CommandException A command failed. As in Redis, the others have run.
     */
    public function transaction(callable $queue, array $watch = []): ?array
    {
    }

    /** Opens a connection, for a Redis client library. */
    public function connect(): Connection
    {
    }

    // begin Structures
    // end Structures
}

/** Queues the commands of `Structures::transaction()`. */
final class Transaction
{
    private function __construct()
    {
    }

    public function call(string $command, string|int|float|array ...$arguments): void
    {
    }

    // begin Transaction
    // end Transaction
}

/** What Redis keeps for one client, so `MULTI`, `EXEC` and `WATCH` work on it. `Larder\Predis\Connection` uses one. */
final class Connection
{
    private function __construct()
    {
    }

    /**
     * Runs a command, and returns the raw reply.
     *
     * @param array<mixed> $arguments Each is cast to a string.
     * @param callable(string): mixed $status Makes the value for a reply such as `OK`.
     * @param callable(string): mixed $error Makes the value for one of Redis's errors.
     */
    public function send(string $command, array $arguments, callable $status, callable $error): mixed
    {
    }
}

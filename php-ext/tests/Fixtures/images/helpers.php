<?php

// What the tests of images paste into their children.

function rows(int $count, string $word = 'Title'): array
{
    $row = static fn (int $id): array => ['id' => $id, 'title' => "$word $id", 'tags' => ["t$id", 'è'], 'none' => []];

    return array_map($row, range(1, $count));
}

/** Whether the read takes none of the request's memory, which no decoded value of this size could. */
function isFree(callable $read, int $allowance = 1000): bool
{
    $before = memory_get_usage();
    $value = $read();

    return $value && memory_get_usage() - $before < $allowance;
}

/** Reads until the value is an image. */
function imageFrom(callable $read, int $allowance = 1000): mixed
{
    for ($reads = 0; !isFree($read, $allowance); ++$reads) {
        if ($reads > 100) {
            throw new LogicException('The value never became an image.');
        }
    }

    return $read();
}

function image(string $key, mixed $value = null): mixed
{
    if ($value !== null) {
        apcu_store($key, $value);
    }

    return imageFrom(static fn () => apcu_fetch($key));
}

/** Overwrites, deletes and clears, then writes over every byte that the store will give. */
function ravage(string $key): void
{
    apcu_store($key, rows(500, 'Other'));
    apcu_delete($key);
    apcu_clear_cache();
    $filler = str_repeat("\xee", 20_000);
    for ($n = 2 * Larder\Store::default()->stats()['size'] / 20_000; $n > 0; --$n) {
        apcu_store("flood:$n", $filler) || throw new LogicException('A write failed.');
    }
}

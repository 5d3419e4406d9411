<?php

// The functions that the pages' PHP takes for granted.

declare(strict_types=1);

/** @return list<array<string, mixed>> */
function load(): array
{
    return json_decode(file_get_contents(__DIR__ . '/places.json'), true);
}

/** @return list<array<string, mixed>> */
function loadPlaces(): array
{
    return load();
}

function loadPrice(int $id): int
{
    return 100 * $id;
}

function render(): string
{
    return '<p>Home';
}

function buildMenu(): string
{
    return '<nav>';
}

function expect_same(mixed $expected, mixed $actual): void
{
    if ($expected !== $actual) {
        throw new LogicException(var_export($actual, true) . ' is not ' . var_export($expected, true));
    }
}

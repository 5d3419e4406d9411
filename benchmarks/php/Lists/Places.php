<?php

declare(strict_types=1);

namespace Larder\Bench\Lists;

/**
 * Records in random order. Titles are unique, and sort alike with and without case, so that every peer
 * must give the very same rows.
 *
 * @phpstan-type Place array{id: int, title: string, group_id: int, rate: int, city: string, open: bool, ...}
 */
final class Places
{
    public const KINDS = ['Trattoria', 'Pizzeria', 'Osteria', 'Gelateria', 'Ristorante', 'Bar', 'Locanda', 'Enoteca'];
    public const OWNERS = ['Mario', 'Luigi', 'Giulia', 'Franco', 'Chiara', 'Paolo', 'Sofia', 'Enzo', 'Teresa', 'Bruno'];

    /** @return \Generator<int, Place> */
    public static function plain(int $count): \Generator
    {
        mt_srand(1);
        $ids = range(1, $count);
        shuffle($ids);
        foreach ($ids as $id) {
            yield [
                'id' => $id,
                'title' => self::KINDS[mt_rand(0, 7)] . ' ' . self::OWNERS[mt_rand(0, 9)] . " $id",
                'group_id' => mt_rand(1, 50),
                'rate' => mt_rand(1, 5),
                'city' => self::city(mt_rand(1, 200)),
                'open' => mt_rand(0, 1) === 1,
            ];
        }
    }

    /** @return \Generator<int, array<array-key, mixed>> with a position, a date and a nested field too */
    public static function detailed(int $count): \Generator
    {
        foreach (self::plain($count) as $place) {
            yield $place + [
                'lat' => 41.5 + mt_rand() / mt_getrandmax(),
                'lng' => 12.0 + mt_rand() / mt_getrandmax(),
                'opened' => self::day(mt_rand(0, 3650)),
                'address' => ['zip' => 10_000 + mt_rand(0, 99), 'number' => mt_rand(1, 300)],
            ];
        }
    }

    public static function city(int $number): string
    {
        return "Borgo $number";
    }

    public static function day(int $number): string
    {
        return gmdate('Y-m-d', 1_420_070_400 + $number * 86_400);
    }
}

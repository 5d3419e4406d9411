<?php

declare(strict_types=1);

namespace Larder\Bench;

/** Values built at run time, as an application's are: literals would be interned and immutable. */
final class Values
{
    public static function text(int $bytes): string
    {
        return substr(bin2hex(random_bytes(max(1, $bytes))), 0, $bytes);
    }

    /** @return list<array<string, int|string|bool>> */
    public static function rows(int $count): array
    {
        return array_map(static fn (int $id): array => [
            'id' => $id,
            'group_id' => $id % 50,
            'rate' => $id % 5,
            'title' => "Title number $id",
            'city' => 'City ' . $id % 200,
            'open' => $id % 3 === 0,
        ], range(1, $count));
    }

    public static function product(int $id): Product
    {
        return new Product($id, "Product $id", $id + 0.95, $id % 40, true);
    }

    /** @return list<Product> */
    public static function products(int $count): array
    {
        return array_map(self::product(...), range(1, $count));
    }

    /**
     * A tree of about 500 leaves of mixed types, whose branches all have different keys.
     *
     * @return array<string, mixed>
     */
    public static function configuration(string $path = 'app', int $depth = 4): array
    {
        $node = [];
        foreach (range(0, 2 + crc32($path) % 4) as $position) {
            $seed = crc32("$path.$position");
            $key = 'option_' . dechex($seed % 4096);
            $node[$key] = $depth > 1 ? self::configuration("$path.$key", $depth - 1) : match ($seed % 5) {
                0 => $seed,
                1 => $seed % 2 === 0,
                2 => $seed / 7.0,
                3 => ["first $seed", "second $seed"],
                default => "%kernel.project_dir%/$path",
            };
        }

        return $node;
    }

    /**
     * Like a class map or a translation catalogue: no key repeats.
     *
     * @return array<string, string>
     */
    public static function uniqueKeys(int $count): array
    {
        $map = [];
        foreach (range(1, $count) as $number) {
            $map["App\\Module\\Service$number"] = "/srv/app/src/Module/Service$number.php";
        }

        return $map;
    }
}

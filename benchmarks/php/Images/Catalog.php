<?php

declare(strict_types=1);

namespace Larder\Bench\Images;

use Larder\Bench\Benchmark;
use Larder\Bench\Loops as CacheLoops;
use Larder\Bench\Peer;
use Larder\Bench\Values;

/** Repeated reads in a loop. `fpm.php` measures them once a request. */
final class Catalog
{
    private const ON = ['larder.images' => 'on'];
    private const OPCACHE = [
        'zend_extension' => 'opcache',
        'opcache.enable_cli' => '1',
        'opcache.file_update_protection' => '0',
    ];

    /** @return list<Benchmark> */
    public static function benchmarks(): array
    {
        return [...self::fetches(), ...self::walks(), ...self::operations()];
    }

    /** @return list<Benchmark> */
    private static function fetches(): array
    {
        $fetches = [
            '100 rows' => [fn () => CacheLoops::fetchArray(Values::rows(100)), 50],
            '10,000 rows' => [fn () => CacheLoops::fetchArray(Values::rows(10_000)), 1000],
            'a 500 KB string' => [fn () => Loops::fetchText(Values::text(500_000)), 50],
            'nested configuration' => [fn () => CacheLoops::fetchArray(Values::configuration()), null],
            '1,000 unique keys' => [fn () => CacheLoops::fetchArray(Values::uniqueKeys(1000)), null],
        ];
        [$benchmarks, $best] = [[], Peer::ApcuAtItsBest];
        foreach ($fetches as $name => [$prepare, $target]) {
            $benchmarks[] = new Benchmark("repeated fetch of $name", $prepare, $target, $best, settings: self::ON);
        }

        return $benchmarks;
    }

    /** @return list<Benchmark> */
    private static function walks(): array
    {
        $fetched = fn () => Loops::walkFetched(Values::rows(10_000));
        $settings = self::ON + self::OPCACHE;

        return [
            new Benchmark('fetch and walk 10,000 rows', $fetched, 8, settings: $settings),
            new Benchmark(
                'fetch and walk 10,000 rows, against OPcache',
                $fetched,
                round(1 / 1.2, 2),
                Peer::OpcacheArray,
                preparePeer: fn () => Loops::walkIncluded(Values::rows(10_000)),
                settings: $settings,
            ),
        ];
    }

    /** @return list<Benchmark> */
    private static function operations(): array
    {
        $rows = fn (): array => Values::rows(1000);
        $map = fn (): array => Values::uniqueKeys(1000);
        $text = fn (): string => str_repeat('più parole ', 10_000);
        $operations = [
            // @mago-expect analysis:less-specific-nested-argument-type they are the rows above
            'array_column' => [$rows, fn (array $rows): array => array_column($rows, 'title', 'id')],
            'sort' => [$rows, fn (array $rows): bool => rsort($rows)],
            'change every row' => [$rows, fn (array $rows): array => array_map(self::withRank(...), $rows)],
            'json_encode' => [$rows, json_encode(...)],
            'serialize' => [$rows, serialize(...)],
            'store it again' => [$rows, fn (array $rows): bool => apcu_store('again', $rows) === true],
            'look up every key' => [$map, fn (array $map): array => array_intersect_key($map, $map)],
            'add a key' => [$map, self::withRank(...)],
            'match /u at an offset' => [$text, fn (string $text) => preg_match('/\pL+/u', $text, offset: 5)],
            'str_replace' => [$text, fn (string $text): string => str_replace('più', 'meno', $text)],
        ];
        $benchmarks = [];
        foreach ($operations as $name => [$value, $operation]) {
            $prepare = fn () => Loops::operate($value(), $operation);
            $benchmarks[] = new Benchmark("on an image: $name", $prepare, 0.5, Peer::WithoutImages, settings: self::ON);
        }

        return $benchmarks;
    }

    /**
     * @param array<array-key, mixed> $row
     * @return array<array-key, mixed>
     */
    private static function withRank(array $row): array
    {
        $row['rank'] = 1;

        return $row;
    }
}

<?php

declare(strict_types=1);

namespace Larder\Bench;

final class Catalog
{
    /** @return array<string, list<Benchmark>> by group */
    public static function groups(): array
    {
        return [
            'PHP cache' => [...self::scalars(), ...self::rowsAndObjects(), ...self::twoProcesses()],
            'PHP cache, other shapes' => [...self::otherValues(), ...self::otherUses()],
            'PHP cache, tags' => TagLoops::benchmarks(),
            'PHP cache, zero-copy reads' => Images\Catalog::benchmarks(),
            'Symfony' => Symfony\Catalog::benchmarks(),
        ];
    }

    /** @return list<Benchmark> */
    private static function scalars(): array
    {
        return [
            new Benchmark('fetch an integer', fn () => Loops::fetch(42), 2, net: true),
            new Benchmark('fetch a 100-byte string', fn () => Loops::fetch(Values::text(100)), 2, net: true),
            new Benchmark('miss', Loops::miss(...), 1),
            new Benchmark('exists', Loops::exists(...), 1),
            new Benchmark('inc', Loops::increment(...), 1),
            new Benchmark('store an integer', fn () => Loops::store(42), 2, net: true),
            new Benchmark('store a 100-byte string', fn () => Loops::store(Values::text(100)), 2, net: true),
            new Benchmark('store a 10 KB string', fn () => Loops::store(Values::text(10_000)), 5),
            new Benchmark('store a 500 KB string', fn () => Loops::store(Values::text(500_000)), 5),
        ];
    }

    /** @return list<Benchmark> */
    private static function rowsAndObjects(): array
    {
        $best = Peer::ApcuAtItsBest;
        $benchmarks = [];
        foreach ([1 => '1 row', 100 => '100 rows', 10_000 => '10,000 rows'] as $count => $name) {
            $value = fn (): array => $count === 1 ? Values::rows(1)[0] : Values::rows($count);
            $fetch = fn () => Loops::fetchArray($value());
            $benchmarks[] = new Benchmark("fetch $name", $fetch, 2, $best);
            $benchmarks[] = new Benchmark("fetch $name, APCu as installed", $fetch, 4);
            $benchmarks[] = new Benchmark("store $name", fn () => Loops::store($value()), $count === 1 ? 2 : 4, $best);
        }

        return [
            ...$benchmarks,
            new Benchmark('fetch an object', fn () => Loops::fetchObject(Values::product(7)), 2, $best),
            new Benchmark('store an object', fn () => Loops::store(Values::product(7)), 2, $best),
        ];
    }

    /** @return list<Benchmark> */
    private static function twoProcesses(): array
    {
        $reads = fn () => Loops::manyKeys(1000, writeEvery: 0);

        return [
            new Benchmark('two processes, reads', $reads, 2, processes: 2),
            new Benchmark('two processes, reads, against one', $reads, 1.9, Peer::OneProcess, processes: 2),
            new Benchmark('two processes, 10% writes', fn () => Loops::manyKeys(1000, writeEvery: 10), 8, processes: 2),
        ];
    }

    /** @return list<Benchmark> */
    private static function otherValues(): array
    {
        $values = [
            'nested configuration' => fn (): array => Values::configuration(),
            'a map of 1,000 unique keys' => fn (): array => Values::uniqueKeys(1000),
            'a list of 1,000 integers' => fn (): array => range(1, 1000),
            '100 objects' => fn (): array => Values::products(100),
        ];
        $best = Peer::ApcuAtItsBest;
        $benchmarks = [];
        foreach ($values as $name => $value) {
            $benchmarks[] = new Benchmark("fetch $name", fn () => Loops::fetchArray($value()), peer: $best);
            $benchmarks[] = new Benchmark("store $name", fn () => Loops::store($value()), peer: $best);
        }

        return $benchmarks;
    }

    /** @return list<Benchmark> */
    private static function otherUses(): array
    {
        $text = Values::text(100);
        $fetch = fn () => Loops::fetch($text);
        $store = fn () => Loops::store($text);
        $roomy = ['apc.shm_size' => '1G', 'apc.entries_hint' => '1000000'];

        return [
            new Benchmark('fetch 10 KB', fn () => Loops::fetch(Values::text(10_000))),
            new Benchmark('fetch 500 KB', fn () => Loops::fetch(Values::text(500_000))),
            new Benchmark('fetch with a TTL', fn () => Loops::fetch($text, ttl: 3600), net: true),
            new Benchmark('store with a TTL', fn () => Loops::store($text, ttl: 3600), net: true),
            new Benchmark('fetch from a named store', $fetch, net: true, namedStore: true),
            new Benchmark('store in a named store', $store, net: true, namedStore: true),
            new Benchmark('Larder\Store::get', fn () => Loops::storeGet($text), net: true, preparePeer: $fetch),
            new Benchmark('Larder\Store::set', fn () => Loops::storeSet($text), net: true, preparePeer: $store),
            new Benchmark('fetch among 1M keys', fn () => Loops::manyKeys(1_000_000, writeEvery: 0), settings: $roomy),
            new Benchmark('fetch 50 of 1M keys', fn () => Loops::batches(1_000_000, 50), settings: $roomy),
            new Benchmark('store among 1M keys', fn () => Loops::manyKeys(1_000_000, writeEvery: 1), settings: $roomy),
        ];
    }
}

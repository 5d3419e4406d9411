<?php

declare(strict_types=1);

namespace Larder\Bench\Symfony;

use Larder\Bench\Benchmark;
use Larder\Bench\Peer;
use Larder\Bench\Values;
use Larder\Cache\Pool;
use Larder\Store;
use Symfony\Component\Cache\Adapter\ApcuAdapter;
use Symfony\Component\Cache\Adapter\TagAwareAdapter;
use Symfony\Contracts\Cache\CacheInterface;
use Symfony\Contracts\Cache\ItemInterface;

/**
 * Symfony's `get()` on Larder's pool, and on ApcuAdapter, inside TagAwareAdapter when there are tags.
 *
 * @phpstan-type Loop \Closure(int): void
 */
final class Catalog
{
    /** As in production. */
    private const SETTINGS = [
        'zend_extension' => 'opcache',
        'opcache.enable_cli' => '1',
        'zend.assertions' => '-1',
        'larder.images' => 'on',
    ];

    /** @return list<Benchmark> */
    public static function benchmarks(): array
    {
        $row = static fn (): array => Values::rows(1)[0];
        $rows = static fn (): array => Values::rows(1000);
        $tags = ['catalog', 'product-1'];
        $manyTags = array_map(static fn (int $id): string => "product-$id", range(1, 20));

        return [
            self::hit('a row', $row, target: 2),
            // Symfony then skips the random number of early expiration, which is much of its time.
            self::hit('a row, no expiry', $row, target: 2, ttl: null),
            self::hit('a row, 2 tags, no expiry', $row, $tags, target: 4, ttl: null),
            self::hit('1,000 rows', $rows, target: 20),
            self::hit('a row, 2 tags', $row, $tags, target: 4),
            self::hit('1,000 rows, 2 tags', $rows, $tags, target: 4),
            self::hit('a row, 20 tags', $row, $manyTags),
            self::hit('1,000 rows, without an image', $rows, settings: ['larder.images' => 'off']),
            self::hit('100 objects', static fn (): array => Values::products(100)),
            self::hit('a row with a date', static fn (): array => $row() + ['at' => new \DateTimeImmutable()]),
            // On the command line Symfony takes no lock for a miss, and Larder does.
            self::compare('a delete and a miss', [], static fn (CacheInterface $cache) => self::misses($cache, $row())),
        ];
    }

    /**
     * @param \Closure(): array<array-key, mixed> $value
     * @param list<string> $tags
     * @param array<string, string> $settings
     */
    private static function hit(
        string $name,
        \Closure $value,
        array $tags = [],
        ?float $target = null,
        array $settings = [],
        ?int $ttl = 3600,
    ): Benchmark {
        $loop = static fn (CacheInterface $cache): \Closure => self::hits($cache, $value(), $tags, $ttl);

        return self::compare($name, $tags, $loop, $target, $settings);
    }

    /**
     * @param list<string> $tags
     * @param \Closure(CacheInterface): Loop $loop
     * @param array<string, string> $settings
     */
    private static function compare(
        string $name,
        array $tags,
        \Closure $loop,
        ?float $target = null,
        array $settings = [],
    ): Benchmark {
        $prepare = static function (bool $isPeer) use ($tags, $loop): \Closure {
            require_once __DIR__ . '/../../../php-ext/library/tests/autoload.php';

            return $loop(match (true) {
                !$isPeer => new Pool(Store::default(), 'app'),
                $tags === [] => new ApcuAdapter('app'),
                default => new TagAwareAdapter(new ApcuAdapter('app')),
            });
        };

        return new Benchmark(
            "Symfony get(), $name",
            static fn (): \Closure => $prepare(false),
            $target,
            Peer::ApcuAtItsBest,
            namedStore: true,
            preparePeer: static fn (): \Closure => $prepare(true),
            settings: $settings + self::SETTINGS,
        );
    }

    /**
     * @param array<array-key, mixed> $value
     * @param list<string> $tags
     * @return Loop
     */
    private static function hits(CacheInterface $cache, array $value, array $tags, ?int $ttl): \Closure
    {
        $cache->get('product.1', static function (ItemInterface $item) use ($value, $tags, $ttl): array {
            $item->expiresAfter($ttl);
            if ($tags !== []) {
                $item->tag($tags);
            }

            return $value;
        });
        $fail = static fn (): array => throw new \RuntimeException('The cache gave a wrong result.');
        if (serialize($cache->get('product.1', $fail)) !== serialize($value)) {
            $fail();
        }

        return static function (int $calls) use ($cache, $value, $fail): void {
            for ($i = 0, $size = \count($value); $i < $calls; ++$i) {
                /** @var array<mixed> $found */
                $found = $cache->get('product.1', $fail);
                if (\count($found) !== $size) {
                    $fail();
                }
            }
        };
    }

    /**
     * @param array<array-key, mixed> $value
     * @return Loop
     */
    private static function misses(CacheInterface $cache, array $value): \Closure
    {
        return static function (int $calls) use ($cache, $value): void {
            for ($i = 0; $i < $calls; ++$i) {
                $cache->delete('product.1');
                if ($cache->get('product.1', static fn (): array => [$i, $value]) !== [$i, $value]) {
                    throw new \RuntimeException('The cache gave a deleted value.');
                }
            }
        };
    }
}

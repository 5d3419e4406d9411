<?php

declare(strict_types=1);

namespace App\Tests;

use PHPUnit\Framework\TestCase;

final class ShopTest extends TestCase
{
    private static Deployment $shop;

    public static function setUpBeforeClass(): void
    {
        require_once __DIR__ . '/Deployment.php';
        self::$shop = new Deployment();
        register_shutdown_function(self::$shop->remove(...));
        self::$shop->start();
    }

    public function testConcurrentRequestsLoseNoUpdateOfASession(): void
    {
        $cookie = self::logIn();
        $counts = array_column(self::$shop->send(50, 'POST /basket', $cookie), 'body');
        sort($counts);

        self::assertSame(range(2, 51), $counts);
    }

    public function testASessionOutlivesARestartAndAClearedCache(): void
    {
        $cookie = self::logIn();
        self::$shop->serve();
        self::$shop->console('larder:clear');

        self::assertSame(2, self::request('POST /basket', $cookie)->body);
    }

    public function testTheConsoleClearsAPoolForEveryWorker(): void
    {
        $computedAt = static fn () => array_values(array_unique(
            array_column(array_column(self::$shop->send(24, 'GET /'), 'body'), 'computed_at'),
            SORT_NUMERIC,
        ));
        $before = $computedAt();
        self::$shop->console('cache:pool:clear', 'cache.app');
        self::assertSame([$before[0]], $computedAt());

        self::$shop->console('cache:pool:clear', 'catalog.cache');
        $after = $computedAt();
        self::assertCount(1, $after);
        self::assertGreaterThan($before[0], $after[0]);
    }

    public function testALockKeepsConcurrentChangesAndTagsFollowThem(): void
    {
        $total = self::request('GET /')->body['total'];
        self::$shop->send(20, 'POST /products/3/raise-price');

        self::assertSame($total + 20, self::request('GET /')->body['total']);
    }

    public function testPagesVaryByLanguageAndArePurgedByTag(): void
    {
        $page = static function (string $language): array {
            $response = self::request('GET /products/1', "Accept-Language: $language");

            return [str_contains($response->head, 'X-Symfony-Cache: fresh'), \array_slice($response->body, 1)];
        };

        self::assertSame([[false, ['Price' => 100]], [false, ['Prezzo' => 100]]], [$page('en'), $page('it')]);
        self::assertSame([[true, ['Price' => 100]], [true, ['Prezzo' => 100]]], [$page('en'), $page('it')]);
        self::request('POST /products/1/raise-price');
        self::assertSame([[false, ['Price' => 101]], [true, ['Price' => 101]]], [$page('en'), $page('en')]);
        self::$shop->console('larder:purge', '--tag=product-1');
        self::assertFalse($page('en')[0]);
    }

    public function testDoctrinesResultsAreCachedAndSearchesAreLimited(): void
    {
        $price = static fn () => self::request('GET /search?q=Ho')->body[0]['price'];
        self::assertSame(100, $price());
        self::request('POST /products/2/raise-price');
        self::assertSame(100, $price());
        self::$shop->console('cache:pool:clear', 'doctrine.result_cache');
        self::assertSame(101, $price());

        $statuses = array_count_values(array_column(self::$shop->send(30, 'GET /search?q=F'), 'status'));
        self::assertEquals([200 => 7, 429 => 23], $statuses);
    }

    private static function request(string $line, string ...$headers): object
    {
        return self::$shop->send(1, $line, ...$headers)[0];
    }

    private static function logIn(): string
    {
        preg_match('/^Set-(Cookie: [^;]+)/mi', self::request('POST /basket')->head, $match);

        return $match[1];
    }
}

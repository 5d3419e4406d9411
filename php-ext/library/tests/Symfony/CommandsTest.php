<?php

declare(strict_types=1);

namespace Larder\Library\Tests\Symfony;

use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpFoundation\Response;

final class CommandsTest extends BundleTestCase
{
    public function testStatisticsListsAndClearing(): void
    {
        $app = $this->application(larder: ['store' => 'shop']);
        self::assertStringContainsString('larder:list:index', $app->console('list')[1]);
        self::assertSame([], $this->stores->files());

        $store = $app->service('larder.store');
        $store->set('k', 1);
        $store->createList('città', [1, 2, 3]);
        $store->createList("<info>\e[2J", [1]);
        $stats = json_decode($app->console('larder:stats', ['--json' => true])[1], true);
        $index = $app->console('larder:list:index')[1];

        self::assertSame(['shop', 1], [$stats['store'], $stats['entries']]);
        self::assertMatchesRegularExpression('/entries +1\b/', $app->console('larder:stats')[1]);
        self::assertMatchesRegularExpression('/città +3 /', $index);
        self::assertStringContainsString('<info>\033[2J', $index);
        self::assertSame(3, json_decode($app->console('larder:list:index', ['--json' => true])[1])->città->records);

        self::assertSame(0, $app->console('larder:clear', ['--list' => ['città']])[0]);
        self::assertSame(1, $app->console('larder:clear', ['--list' => ['città']])[0]);
        self::assertTrue($store->has('k'));
        self::assertSame([0, "Entries deleted: 1\n"], $app->console('larder:clear'));
        self::assertSame([false, 1], [$store->has('k'), \count($store->lists())]);
    }

    public function testPurging(): void
    {
        $app = $this->application(['http_cache' => true], ['http_cache' => ['tags_header' => 'Surrogate-Key']]);
        $pages = $app->service('http_cache')->getStore();
        $requests = array_map(static fn ($path) => Request::create("https://shop.test/$path"), ['a', 'b', 'c']);
        foreach ($requests as $number => $request) {
            $pages->write($request, new Response('page', 200, ['Surrogate-Key' => "all t$number"]));
        }
        $purge = static fn (array $arguments) => [
            $app->console('larder:purge', $arguments)[0],
            \count(array_filter(array_map($pages->lookup(...), $requests))),
        ];

        self::assertSame([1, 3], $purge([]));
        self::assertSame([1, 3], $purge(['url' => ['/a']]));
        self::assertSame([0, 2], $purge(['url' => ['http://shop.test/a']]));
        self::assertSame([0, 1], $purge(['--tag' => ['t1']]));
        self::assertSame([0, 0], $purge(['--all' => true]));
    }
}

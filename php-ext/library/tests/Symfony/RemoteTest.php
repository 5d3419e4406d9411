<?php

declare(strict_types=1);

namespace Larder\Library\Tests\Symfony;

use Larder\Tests\Support\Folder;
use Larder\Tests\Support\Process;
use Larder\Tests\Support\RedisServer;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpFoundation\Response;

/** Two hosts, each with its own directory, before one Redis. */
final class RemoteTest extends BundleTestCase
{
    private RedisServer $redis;
    private Folder $otherStores;

    protected function setUp(): void
    {
        parent::setUp();
        $this->redis = new RedisServer();
        $this->otherStores = new Folder();
    }

    protected function tearDown(): void
    {
        $this->redis->remove();
        $this->otherStores->remove();
        parent::tearDown();
    }

    public function testARemoteNeedsAName(): void
    {
        $this->expectExceptionMessage('needs a store name that all hosts share');
        $this->application(larder: ['remote' => $this->redis->url])->service('cache.app')->hasItem('k');
    }

    public function testHostsShareEverything(): void
    {
        $host = fn (string $folder, Folder $stores) => $this->application(
            self::ON_LARDER + ['lock' => 'larder', 'http_cache' => true],
            ['store' => 'shop', 'directory' => $stores->path, 'remote' => $this->redis->url]
                + ['timeout' => '30s', 'http_cache' => true],
            ['lock.factory', 'larder.session_handler', 'larder.http_cache_store'],
            $folder,
        );
        [$one, $two] = [$host('releases/1', $this->stores), $host('releases/2', $this->otherStores)];

        $pool = $two->service('cache.app');
        $removals = [
            static fn () => $one->service('cache.app')->invalidateTags(['t']),
            static fn () => $one->console('cache:pool:clear', ['pools' => ['cache.app']]),
        ];
        foreach ($removals as $number => $remove) {
            $one->service('cache.app')->get("k$number", static fn ($item) => [$item->tag('t'), 'one'][1]);
            self::assertSame('one', $pool->get("k$number", static fn () => 'two'));
            $remove();
            Process::waitUntil('the entry goes', static fn () => !$pool->hasItem("k$number"));
        }

        [$pages, $request] = [$two->service('larder.http_cache_store'), Request::create('/')];
        $pages->write($request, new Response('page', 200, ['Cache-Tags' => 't', 'Vary' => 'Accept']));
        self::assertSame('page', $pages->lookup($request)->getContent());
        $one->console('larder:purge', ['--tag' => ['t']]);
        Process::waitUntil('the page goes', static fn () => $pages->lookup($request) === null);

        $one->service('larder.session_handler')->write('id', 'data');
        $one->service('larder.session_handler')->close();
        self::assertSame('data', $two->service('larder.session_handler')->read('id'));
        $two->service('larder.session_handler')->close();

        $locks = array_map(static fn ($app) => $app->service('lock.factory')->createLock('import'), [$one, $two]);
        self::assertSame([true, false], [$locks[0]->acquire(), $locks[1]->acquire()]);
        $locks[0]->release();
    }
}

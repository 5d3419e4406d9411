<?php

declare(strict_types=1);

namespace Larder\Tests;

use Larder\AccessException;
use Larder\Store;
use Larder\Tests\Support\Folder;
use Larder\Tests\Support\FpmTestCase;
use Larder\Tests\Support\Process;
use Larder\Tests\Support\RedisServer;
use Larder\UnavailableException;

/** This process is one host, and its children are another. */
final class RemoteTest extends FpmTestCase
{
    /** Reads `k` until it has a copy, which is the store's only entry. */
    private const COPY = '$store = Larder\Store::default();
        while ($store->get("k") === null || $store->stats()["entries"] === 0) { usleep(1000); }';

    private RedisServer $redis;
    private Folder $ours;
    private Store $store;
    private array $remote;

    protected function setUp(): void
    {
        parent::setUp();
        $this->redis = new RedisServer();
        $this->ours = new Folder();
        $this->store = $this->shared(['remote' => $this->redis->url, 'directory' => $this->ours->path]);
        $this->remote = self::SHARED + ['larder.remote' => "\"{$this->redis->url}\""];
    }

    protected function tearDown(): void
    {
        unset($this->store);
        $this->redis->remove();
        $this->ours->remove();
        parent::tearDown();
    }

    public function testHostsShareValuesTagsCountersAndComputations(): void
    {
        $rows = array_fill(0, 500, ['id' => 1, 'title' => 'Lamp']);
        $this->store->setMany(['k' => $rows, 12 => new \ArrayObject([1])], ttl: 600, tags: ['t']);
        $this->store->increment('n', 40);
        $child = $this->start(self::COPY . <<<'PHP'
            for ($read = 0; $read < 20; ++$read) { $rows = $store->get('k'); }
            $page = $store->remember('page', fn () => count($store->get('k')));
            pause([$rows, $store->getMany(['none', 12]), $store->increment('n', 2), $page]);
            while ($store->has('k')) { usleep(1000); }
            return $store->has('page');
            PHP, $this->remote);

        self::assertEquals([$rows, [12 => new \ArrayObject([1])], 42, 500], $child->read());
        self::assertSame(500, $this->store->remember('page', static fn () => 'computed twice'));
        $this->store->invalidate('t');
        $child->resume();
        self::assertFalse($child->result());
        self::assertSame(1, $this->store->deleteMany(['n', 'k', 'none']));
    }

    public function testNoConnectionTakesThePlaceOfAClosedStream(): void
    {
        self::assertFalse($this->evaluate(<<<'PHP'
            $store = Larder\Store::default();
            fclose(STDIN);
            $store->set('k', 1);
            return @fopen('php://fd/0', 'r') !== false;
            PHP, $this->remote));
    }

    public function testApcuStaysOnItsHostAndNeverSeesACopy(): void
    {
        $this->store->set('k', 'remote');
        $seen = $this->evaluate(self::COPY . <<<'PHP'
            $before = [apcu_fetch('k'), iterator_to_array(new APCUIterator()), apcu_cache_info()['cache_list']];
            apcu_store(['k' => 'local', 'own' => 1]);
            $after = [apcu_fetch('k'), $store->get('k'), $store->has('own')];
            apcu_clear_cache();
            return [$before, $after, $store->get('k'), Larder\Store::temporary()->has('k')];
            PHP, $this->remote);

        self::assertSame([[false, [], []], ['local', 'remote', false], 'remote', false], $seen);
    }

    public function testNoListingShowsThePassword(): void
    {
        $code = <<<'PHP'
            ob_start();
            phpinfo(INFO_CONFIGURATION | INFO_MODULES);
            $store = Larder\Store::default();
            var_dump(ini_get_all(), $store, $store->stats(), (string) new ReflectionExtension('larder'));
            return [ob_get_clean(), ini_get('larder.remote'), $store->increment('n') > 0];
            PHP;
        $named = ['larder.store' => 'pool'];
        $fpm = $this->fpm(['a' => ['php_admin_value[larder.remote]' => "\"{$this->redis->url}\""]], $named);
        $listings = [$this->evaluate($code, $this->remote), $fpm->evaluate('a', $code), $fpm->evaluate('a', $code)];

        foreach ($listings as [$listing, $setting, $works]) {
            self::assertStringContainsString($this->redis->socket, $listing);
            self::assertStringNotContainsString(RedisServer::PASSWORD, $listing);
            self::assertSame(["redis://{$this->redis->socket}", true], [$setting, $works]);
        }
    }

    public function testAProcessWithoutTheRemoteMayNotWrite(): void
    {
        $this->store->set('k', 1);
        $mistaken = $this->shared(['directory' => $this->ours->path]);

        self::assertThrows(AccessException::class, $this->redis->socket, static fn () => $mistaken->delete('k'));
    }

    public function testWithoutTheServerReadsMissAndWritesThrow(): void
    {
        $this->redis->process->kill();

        self::assertSame('default', $this->store->get('k', 'default'));
        self::assertSame([], $this->store->getMany(['k']));
        self::assertSame('computed', $this->store->remember('k', static fn () => 'computed', tags: ['t']));
        self::assertThrows(UnavailableException::class, '`remote`', fn () => $this->store->set('k', 1));
    }

    /** A worker that ends unloads the extension, while its listener's thread is busy. */
    public function testWorkersThatListenCanBeRecycled(): void
    {
        $fpm = $this->fpm(['a' => ['pm.max_requests' => 1]], $this->remote);
        $writer = $this->start('while (true) { Larder\Store::default()->increment("noise"); }', $this->remote);
        foreach (range(1, 8) as $value) {
            $this->store->set('k', $value);
            $read = 'usleep(20_000 * Larder\Store::default()->has("k")); return Larder\Store::default()->get("k");';
            Process::waitUntil('the worker reads it', static fn (): bool => $fpm->evaluate('a', $read) === $value);
        }
        $writer->kill();

        self::assertStringNotContainsString('exited on signal', $fpm->log());
    }
}

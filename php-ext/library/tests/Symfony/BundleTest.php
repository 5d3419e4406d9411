<?php

declare(strict_types=1);

namespace Larder\Library\Tests\Symfony;

use Larder\AccessException;
use Larder\Cache\Pool;
use Larder\SettingException;
use Symfony\Component\Cache\Adapter\TagAwareAdapter;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpFoundation\Response;
use Symfony\Component\HttpKernel\Kernel;
use Symfony\Contracts\Cache\TagAwareCacheInterface;

final class BundleTest extends BundleTestCase
{
    private const POOLS = ['cache' => [
        'app' => 'cache.adapter.larder',
        'system' => 'cache.adapter.larder',
        'pools' => [
            'tagged' => ['tags' => true, 'public' => true],
            'child' => ['adapter' => 'tagged', 'public' => true, 'default_lifetime' => 60],
            'metadata' => ['adapter' => 'cache.system', 'public' => true],
            'shares' => ['tags' => 'cache.app', 'public' => true],
            'array' => ['adapter' => 'cache.adapter.array', 'tags' => true, 'public' => true],
            'chain' => ['adapters' => ['cache.adapter.array', 'cache.adapter.larder'], 'public' => true],
        ],
    ]];

    public function testPoolsUseNativeTagsUnlessTheirTagsLiveElsewhere(): void
    {
        $app = $this->application(self::POOLS, exposed: [TagAwareCacheInterface::class]);

        self::assertInstanceOf(Pool::class, $app->service('tagged'));
        self::assertSame($app->service('cache.app'), $app->service(TagAwareCacheInterface::class));
        self::assertInstanceOf(TagAwareAdapter::class, $app->service('shares'));
        self::assertInstanceOf(TagAwareAdapter::class, $app->service('array'));
        foreach (['tagged', 'shares'] as $name) {
            $pool = $app->service($name);
            $pool->get('k', static fn ($item) => $item->tag('t')->getKey());
            self::assertSame('k', $pool->get('k', static fn () => 'missed'), $name);
            $pool->invalidateTags(['t']);
            self::assertSame('missed', $pool->get('k', static fn () => 'missed'), $name);
        }
    }

    public function testAPhpWithoutTheExtensionIsToldToLoadIt(): void
    {
        $code = 'require $argv[1]; new Larder\Symfony\ApplicationStore(new $argv[2]("/", [], []), null, []);';
        $command = [\PHP_BINARY, '-n', '-r', $code, __DIR__ . '/../autoload.php', Application::class];
        $output = shell_exec(implode(' ', array_map(escapeshellarg(...), $command)) . ' 2>&1');

        self::assertStringContainsString('not loaded in this PHP (cli); add extension=larder', $output);
    }

    public function testTheConsoleClearsOnePool(): void
    {
        $app = $this->application(self::POOLS);
        $names = ['cache.app', 'cache.system', 'tagged', 'child', 'metadata', 'chain'];
        $read = static fn (?string $fill) => array_map(
            static fn ($name) => $app->service($name)->get('k', static fn () => $fill ?? $name),
            $names,
        );

        self::assertSame($names, $read(null));
        self::assertSame(0, $app->console('cache:pool:clear', ['pools' => ['tagged']])[0]);
        self::assertSame(array_replace($names, [2 => 'new']), $read('new'));
        self::assertEqualsWithDelta(time() + 60, $app->service('child')->getItem('k')->getMetadata()['expiry'], 50);

        $app->console('cache:pool:clear', ['pools' => ['cache.system_clearer']]);
        self::assertSame(['cache.app', 'newer', 'new', 'child', 'newer', 'chain'], $read('newer'));

        if (Kernel::VERSION_ID >= 60100) {
            $app->service('tagged')->get('t', static fn ($item) => $item->tag('t')->getKey());
            $app->console('cache:pool:invalidate-tags', ['tags' => ['t'], '--pool' => ['tagged']]);
            self::assertFalse($app->service('tagged')->hasItem('t'));
        }
    }

    public function testReleasesShareTheirDataButNotWhatTheyDeriveFromCode(): void
    {
        $old = $this->application(self::POOLS);
        $new = $this->application(self::POOLS, folder: 'releases/2');
        $old->service('cache.app')->get('k', static fn () => 'old');
        $old->service('metadata')->get('k', static fn () => 'old');

        self::assertSame('old', $new->service('cache.app')->get('k', static fn () => 'new'));
        self::assertSame('new', $new->service('metadata')->get('k', static fn () => 'new'));
        $new->service('cache.app')->delete('k');
        self::assertFalse($old->service('cache.app')->hasItem('k'));
        self::assertCount(1, $this->stores->files());
    }

    public function testOtherApplicationsEnvironmentsAndSeedsShareNothing(): void
    {
        $named = ['store' => 'shop'];
        $seeded = array_merge_recursive(self::ON_LARDER, ['cache' => ['prefix_seed' => 'admin']]);
        $applications = [
            $this->application(folder: 'a'),
            $this->application(folder: 'b'),
            $this->application(larder: $named, folder: 'c'),
            $this->application(larder: $named, folder: 'c', environment: 'test'),
            $this->application($seeded, $named, folder: 'd'),
        ];

        foreach ($applications as $number => $app) {
            self::assertSame($number, $app->service('cache.app')->get('k', static fn () => $number));
        }
        self::assertCount(3, $this->stores->files());
    }

    public function testRootOpensTheStoreOfWhoeverOwnsTheCacheFolder(): void
    {
        self::needRoot('to give files away');
        $app = $this->application();
        $app->boot();
        chown(\dirname($app->getCacheDir()), 'nobody');
        $app->service('cache.app')->get('k', static fn () => 1);
        $file = "{$this->stores->path}/{$this->stores->files()[0]}";

        self::assertSame([posix_getpwnam('nobody')['uid'], 0600], [fileowner($file), fileperms($file) & 0777]);

        copy($file, "$file-2");
        chown("$file-2", 'daemon');
        $name = json_decode($app->console('larder:stats', ['--json' => true])[1])->store;
        $other = $this->application(larder: ['store' => "$name-2"], folder: 'other');
        self::assertThrows(AccessException::class, 'daemon', static fn () => $other->service('cache.app'));
    }

    public function testABadSettingIsNamed(): void
    {
        $app = $this->application(larder: ['size' => 'large']);

        self::assertThrows(SettingException::class, 'size', static fn () => $app->service('cache.app'));
    }

    public function testTheProfilerCountsEachPoolsCalls(): void
    {
        $app = $this->application(self::POOLS + ['profiler' => ['enabled' => true]], exposed: ['profiler']);
        $pool = $app->service('tagged');
        $pool->get('k', static fn ($item) => $item->tag('t')->getKey());
        $pool->get('k', static fn () => self::fail('It was cached.'));
        $pool->invalidateTags(['t']);
        $collector = $app->service('profiler')->get('cache');
        $collector->collect(new Request(), new Response());
        $collector->lateCollect();
        $statistics = $collector->getStatistics()['tagged'];

        self::assertSame([3, 1, 1], [$statistics['calls'], $statistics['hits'], $statistics['misses']]);
    }

    public function testLocksAndTheRateLimiterFollowTheirDsn(): void
    {
        $_ENV['TEST_LOCK_DSN'] = 'larder';
        $app = $this->application(self::ON_LARDER + [
            'lock' => ['default' => 'larder', 'env' => '%env(TEST_LOCK_DSN)%', 'other' => 'in-memory'],
            'rate_limiter' => ['api' => ['policy' => 'sliding_window', 'limit' => 2, 'interval' => '1 hour']],
        ], exposed: ['lock.default.factory', 'lock.env.factory', 'lock.other.factory', 'limiter.api']);
        $locks = array_map(
            static fn ($name) => $app->service("lock.$name.factory")->createLock('import'),
            ['default', 'env', 'other'],
        );
        $consume = static fn () => $app->service('limiter.api')->create('ann')->consume()->isAccepted();

        self::assertSame([true, false, true], array_map(static fn ($lock) => $lock->acquire(), $locks));
        self::assertSame([true, true, false], [$consume(), $consume(), $consume()]);
        self::assertCount(1, $app->service('larder.store')->keys('pool/prod.cache.rate_limiter:'));
    }
}

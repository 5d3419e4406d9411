<?php

declare(strict_types=1);

namespace Larder\Library\Tests\Cache;

use Larder\Cache\Pool;
use Larder\Cache\SimpleCache;
use Larder\Store;
use PHPUnit\Framework\TestCase;
use Psr\Cache\InvalidArgumentException;
use Psr\Log\AbstractLogger;
use Symfony\Component\Cache\Adapter\ProxyAdapter;
use Symfony\Component\Cache\Psr16Cache;

final class PoolTest extends TestCase
{
    private Store $store;
    private Pool $pool;

    protected function setUp(): void
    {
        $this->store = Store::temporary(['size' => '8M']);
        $this->pool = new Pool($this->store, 'app');
    }

    public function testRandomCallsAgreeWithAModel(): void
    {
        mt_srand((int) (getenv('SEED') ?: 7));
        $pools = array_map(fn ($name) => new Pool($this->store, $name), ['', 'a', 'a:b', 'a#b', 'a/b', 'ab']);
        $model = array_fill(0, \count($pools), []);
        $pick = static fn (array $choices) => $choices[mt_rand(0, \count($choices) - 1)];
        for ($step = 0; $step < 20_000; ++$step) {
            $number = $pick(array_keys($pools));
            [$pool, $key, $tag] = [$pools[$number], $pick(['b', 'bb', '1', 'c', "\0"]), $pick(['b', '1', 'c'])];
            [$tags, $value] = [$pick([[], [$tag], [$tag, 'b']]), $pick([$step, null, false, [$step], []])];
            $entries = &$model[$number];
            $keep = static function (\Closure $wanted) use (&$entries): void {
                $entries = array_filter($entries, $wanted, ARRAY_FILTER_USE_BOTH);
            };
            match (mt_rand(0, 11)) {
                0 => [$pool->clear(), $entries = []],
                1 => [$pool->clear('b'), $keep(static fn ($entry, $name) => !str_starts_with("$name", 'b'))],
                2 => [$pool->delete($key), $keep(static fn ($entry, $name) => "$name" !== $key)],
                3, 4 => [$pool->invalidateTags([$tag]), $keep(static fn ($entry) => !\in_array($tag, $entry[1]))],
                5, 6, 7 => [
                    $pool->save($pool->getItem($key)->set($value)->tag($tags)),
                    $entries[$key] = [$value, $tags],
                ],
                default => self::assertSame(
                    ($entries[$key] ??= [$value, $tags])[0],
                    $pool->get($key, static fn ($item) => [$item->tag($tags), $value][1]),
                    "step $step",
                ),
            };
            unset($entries);
        }
        self::assertSame([], $this->store->verify());
    }

    public function testClearingAPoolKeepsWhatOthersComputedFromIt(): void
    {
        $inner = new Pool($this->store, 'inner');
        $inner->get('hit', static fn () => 1);
        $this->pool->get('k', static fn () => $inner->get('hit', 'time') + $inner->get('miss', static fn () => 2));
        $inner->clear();

        self::assertSame([3, false], [$this->pool->getItem('k')->get(), $inner->hasItem('hit')]);
    }

    public function testAChangeWhileAValueIsComputedWins(): void
    {
        $other = new Pool($this->store, 'app');
        $changes = [static fn () => $other->invalidateTags(['t']), $other->clear(...), fn () => $other->delete('k')];
        foreach ($changes as $number => $change) {
            self::assertSame('old', $this->pool->get('k', static fn ($item) => [$change(), $item->tag('t'), 'old'][2]));
            self::assertFalse($this->pool->hasItem('k'), "change $number");
        }
    }

    public function testVersionsAndSubNamespacesHaveOwnKeysAndCommonTags(): void
    {
        $sub = $this->pool->withSubNamespace('sub');
        $pools = [$this->pool, new Pool($this->store, 'app', version: '2'), $sub];
        $fill = static fn (int $first) => array_map(
            static fn ($index) => $pools[$index]->get('k', static fn ($item) => [$item->tag('t'), $first + $index][1]),
            array_keys($pools),
        );

        self::assertSame([10, 11, 12], $fill(10));
        $sub->clear();
        self::assertSame([10, 11, 22], $fill(20));
        $sub->invalidateTags(['t']);
        self::assertSame([30, 31, 32], $fill(30));
        $this->pool->clear();
        self::assertSame([40, 41, 42], $fill(40));
    }

    public function testOneCallerRenewsAValueEarlyWhileOthersKeepTheOldOne(): void
    {
        $this->pool->get('k', static fn ($item) => [$item->expiresAfter(3600), 'old'][1], metadata: $metadata);
        $other = new Pool($this->store, 'app');
        self::assertSame(['expiry', 'ctime'], array_keys($metadata));
        self::assertSame('old', $this->pool->get('k', static fn () => 'too early'));

        $renewed = $this->pool->get('k', static fn ($item) => [
            $item->get(),
            $other->get('k', static fn () => 'second', beta: 1e30),
        ], beta: 1e30);
        self::assertSame([['old', 'old'], ['old', 'old']], [$renewed, $other->get('k', 'time')]);
    }

    public function testAWrapperCanLeaveRenewingToAMessageBus(): void
    {
        $this->pool->get('k', static fn ($item) => [$item->expiresAfter(3600), 'old'][1]);
        $this->pool->setCallbackWrapper(static function ($callback, $item, &$save) {
            $save = false;

            return $item->get();
        });

        self::assertSame('old', $this->pool->get('k', static fn () => self::fail('It was wrapped.'), beta: 1e30));
        self::assertSame('old', $this->pool->getItem('k')->get());
    }

    public function testTheTagsOfAnUnsavedValueReachWhatIsMadeFromIt(): void
    {
        $this->store->remember('page', fn () => $this->pool->get('part', static function ($item, &$save) {
            $save = false;

            return $item->tag('t')->getKey();
        }));
        self::assertSame([true, false], [$this->store->has('page'), $this->pool->hasItem('part')]);
        $this->pool->invalidateTags(['t']);
        self::assertFalse($this->store->has('page'));
    }

    public function testSymfonysPsr16CacheReadsWhatItWrote(): void
    {
        $cache = new Psr16Cache($this->pool);
        $cache->setMultiple(['a' => 1, 'b' => [2]], 100);

        self::assertSame(['a' => 1, 'b' => [2]], [...$cache->getMultiple(['a', 'b'])]);
    }

    public function testWhatCannotBeStoredIsLoggedAndReturned(): void
    {
        $this->pool->setLogger($logger = new class extends AbstractLogger {
            public array $causes = [];

            public function log($level, $message, array $context = []): void
            {
                $this->causes[] = $context['cause'];
            }
        });
        [$closure, $huge] = [static fn () => 1, str_repeat('x', 10 << 20)];

        self::assertSame($closure, $this->pool->get('k', static fn () => $closure));
        self::assertStringContainsString('Closure', $logger->causes[0]);
        self::assertTrue($huge === $this->pool->get('k', static fn () => $huge));
        $this->pool->get('k', static fn () => 'small');
        self::assertFalse($this->pool->save($this->pool->getItem('k')->set($huge)));
        self::assertFalse($this->pool->hasItem('k'));
    }

    public function testACallbacksExceptionReachesTheCaller(): void
    {
        try {
            $this->pool->get('k', static fn () => throw new \Larder\FullException('own'));
        } catch (\Larder\FullException $error) {
            self::assertSame('own', $error->getMessage());
        }
        self::assertSame([true, 2], [isset($error), $this->pool->get('k', static fn () => 2)]);
    }

    public function testGetRefusesAnInvalidKey(): void
    {
        $this->expectException(InvalidArgumentException::class);
        $this->pool->get('a:b', static fn () => self::fail('The key is invalid.'));
    }

    public function testOtherFacesSeeTheSameEntries(): void
    {
        (new SimpleCache($this->store, 'app'))->set('k', 'simple', 60);
        $proxy = new ProxyAdapter($this->pool, 'p.');
        $proxy->get('k', static fn ($item) => [$item->expiresAfter(60), 'proxied'][1]);

        self::assertSame(['simple', 'proxied'], [$this->pool->get('k', 'time'), $proxy->get('k', 'time')]);
        $proxy->clear();
        self::assertSame([true, false], [$this->pool->hasItem('k'), $proxy->hasItem('k')]);
    }
}

<?php

declare(strict_types=1);

namespace Larder\Tests;

use Larder\Tests\Support\Process;
use Larder\Tests\Support\TestCase;

final class ListProcessesTest extends TestCase
{
    public function testTwoProcessesPushingLoseNothing(): void
    {
        $list = $this->shared()->createList('l', [['id' => 'first']], id: 'id');
        self::results($this->race(2, <<<'PHP'
            $list = Larder\Store::default()->list('l');
            for ($n = 0; $n < 10_000; ++$n) {
                $list->push(['id' => "$id:$n", 'by' => $id]);
            }
            PHP, self::SHARED));

        self::assertCount(20_001, $list);
        self::assertSame(10_000, $list->query()->addCriteria('by', 1)->getCount());
    }

    public function testOneOfSixteenReloadsWhileTheOthersQueryTheOldVersion(): void
    {
        $store = $this->shared();
        $store->rememberList('l', static fn () => ['old'], ttl: 0.05, stale: 600);
        usleep(100_000);
        $racers = $this->race(16, <<<'PHP'
            $load = function () { pause('loading'); return ['new']; };
            reply(Larder\Store::default()->rememberList('l', $load, ttl: 600, stale: 600)->query()->getFirstResult());
            PHP, self::SHARED);

        $answers = array_map(static fn ($racer) => $racer->read(), $racers);
        self::assertEquals(['loading' => 1, 'old' => 15], array_count_values($answers));
        $loader = $racers[array_search('loading', $answers, true)];
        $loader->resume();
        self::assertSame('new', $loader->read());
        self::assertSame(['new'], $store->rememberList('l', static fn () => ['again'])->toArray());
    }

    public function testALoaderThatDiesOrThrowsLetsAnotherLoad(): void
    {
        $load = static fn ($body) => "Larder\Store::default()->rememberList('l', function () { yield 1; $body });";
        $thrower = $this->start('try {' . $load('throw new Exception();') . '} finally { pause(); }', self::SHARED);
        $thrower->read();
        $victim = $this->start($load('pause();'), self::SHARED);
        $victim->read();
        $heir = $this->start($load('yield 2;'), self::SHARED);
        $victim->kill();
        $heir->result();

        self::assertSame([1, 2], $this->shared()->list('l')->toArray());
    }

    public function testQueriesSeeOneVersionWhileWritersAreKilled(): void
    {
        mt_srand(1);
        $store = $this->shared(['size' => '32M']);
        $list = $store->createList('l', array_fill(0, 5000, ['version' => 0]));
        for ($round = 0; $round < 20; ++$round) {
            $writer = $this->start(<<<'PHP'
                reply('writing');
                for ($version = 1; !resumed(); ++$version) {
                    $list = Larder\Store::default()->createList('l', array_fill(0, 5000, ['version' => $version]));
                    foreach (range(1, 50) as $edit) {
                        $list->update(mt_rand(0, 4999), ['edit' => $edit]);
                    }
                }
                PHP, self::SHARED);
            $writer->read();
            for ($queries = mt_rand(10, 200); $queries > 0; --$queries) {
                $page = $list->query()->limit(4999, 1)->getPage(facets: ['version']);
                self::assertSame([[$page['rows'][0]['version'], 5000]], $page['facets']['version']);
            }
            $writer->kill();
        }

        self::assertCount(5000, $list);
        $list->drop();
        self::assertSame([], $store->verify());
        self::assertLessThan(4 << 20, $store->stats()['used']);
    }

    public function testListsSurviveTheStoresFileBeingUnlinked(): void
    {
        $list = $this->shared()->createList('l', range(1, 3000), headers: ['etag' => 'x']);
        array_map(fn ($file) => unlink("{$this->stores->path}/$file"), $this->stores->files());
        $newcomer = $this->start(<<<'PHP'
            apcu_store('newcomer', 'here');
            pause();
            $list = Larder\Store::default()->list('l');
            return [$list->toArray(), $list->headers(), $list->push('added')];
            PHP, self::SHARED);
        $newcomer->read();
        Process::waitUntil('the old process follows', fn () => count($list) > 0 && $this->shared()->has('newcomer'));
        usleep(1_100_000);
        self::assertCount(3000, $list);
        $newcomer->resume();

        self::assertSame([range(1, 3000), ['etag' => 'x'], 3000], $newcomer->result());
        self::assertSame('added', $list->find(3000));
    }
}

<?php

declare(strict_types=1);

namespace Larder\Library\Tests\Cache;

use Larder\Cache\Pool;
use Larder\Library\Tests\LibraryTestCase;

final class PoolProcessesTest extends LibraryTestCase
{
    private const POOL = '$pool = new Larder\Cache\Pool($store, "app");';

    public function testOneOfManyProcessesComputes(): void
    {
        $racers = $this->race(8, self::POOL . <<<'PHP'
            return $pool->get('k', function () use ($store, $id) {
                $store->increment('runs');
                usleep(200_000);
                return $id;
            });
            PHP);

        self::assertCount(1, array_unique(self::results($racers)));
        self::assertSame(1, $this->shared()->get('runs'));
    }

    public function testAWaiterTakesOverFromAKilledProcess(): void
    {
        $first = $this->start(self::POOL . '$pool->get("k", fn () => pause());');
        $first->read();
        $waiter = $this->start(self::POOL . 'reply("asking"); return $pool->get("k", fn () => "waiter");');
        $waiter->read();
        $first->kill();

        self::assertSame('waiter', $waiter->result());
    }

    public function testAnObjectWhoseClassHasGoneOrChangedIsAMiss(): void
    {
        $this->evaluate(self::POOL . <<<'PHP'
            class Plain { public $id = 1; }
            class Hooked { function __serialize() { return []; } }
            class Changed { public $id = 'text'; }
            $pool->get('plain', fn () => [new Plain()]);
            $pool->get('hooked', fn () => new ArrayObject([new Hooked()]));
            $pool->get('changed', fn () => new Changed());
            $pool->get('date', fn () => new DateTime('2020-02-02'));
            PHP);

        $result = $this->evaluate(self::POOL . <<<'PHP'
            class Changed { public int $id; }
            ini_set('unserialize_callback_func', 'strlen');
            $pool->setLogger(new Psr\Log\NullLogger());
            $keys = ['plain', 'hooked', 'changed', 'date'];
            return [
                thrown(fn () => $store->getIntact('pool/app:plain')),
                array_map(fn ($key) => $pool->getItem($key)->isHit(), $keys),
                array_map(fn ($key) => get_debug_type($pool->get($key, fn () => 1)), $keys),
                ini_get('unserialize_callback_func'),
            ];
            PHP);

        self::assertStringContainsString('the class Plain', array_shift($result));
        self::assertSame([[false, false, false, true], ['int', 'int', 'int', 'DateTime'], 'strlen'], $result);
        self::assertSame(1, (new Pool($this->shared(), 'app'))->get('plain', 'time'));
    }

    public function testClearingReachesAProcessWithAnotherRelease(): void
    {
        $pool = new Pool($this->shared(['release' => 'web']), 'app');
        $pool->get('k', static fn () => 1);

        self::assertTrue($this->evaluate(self::POOL . 'return $pool->clear();'));
        self::assertFalse($pool->hasItem('k'));
    }
}

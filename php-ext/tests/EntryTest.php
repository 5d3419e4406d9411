<?php

declare(strict_types=1);

namespace Larder\Tests;

use Larder\Tests\Support\Process;
use Larder\Tests\Support\TestCase;

/** apcu_entry holds a lease on its own key, and on nothing else. */
final class EntryTest extends TestCase
{
    private const SLOW_ENTRY = 'return apcu_entry("a", function () { pause(); return "slow"; });';

    public function testOtherKeysDoNotWaitForASlowCallback(): void
    {
        $slow = $this->start(self::SLOW_ENTRY, self::SHARED);
        $slow->read();

        self::assertSame([true, 'B', 'C', false], $this->evaluate(
            'return [apcu_store("b", "B"), apcu_fetch("b"), apcu_entry("c", fn () => "C"), apcu_fetch("a")];',
            self::SHARED,
        ));
        $slow->resume();
        self::assertSame('slow', $slow->result());
        self::assertSame('slow', $this->shared()->get('a'));
    }

    public function testOneOfSixteenComputesAndAWaiterTakesOverWhenItIsKilled(): void
    {
        $store = $this->shared();
        $racers = $this->race(16, <<<'PHP'
            return apcu_entry('cold', function () use ($id) {
                apcu_inc('computations');
                pause();
                return "from $id";
            });
            PHP, self::SHARED);

        $victim = self::computing($racers);
        self::assertSame(1, $store->get('computations'));
        $racers[$victim]->kill();
        unset($racers[$victim]);
        $heir = self::computing($racers);
        $racers[$heir]->resume();

        self::assertSame(["from $heir"], array_values(array_unique(self::results($racers))));
        self::assertSame(2, $store->get('computations'));
    }

    public function testOppositeNestingsBothFinish(): void
    {
        $nest = fn ($outer, $inner) => $this->start(
            "return apcu_entry('$outer', function () { pause(); return apcu_entry('$inner', fn () => 'done'); });",
            self::SHARED,
        );
        $both = [$nest('a', 'b'), $nest('b', 'a')];
        array_map(static fn ($process) => $process->read(), $both);
        array_map(static fn ($process) => $process->resume(), $both);

        self::assertSame(['done', 'done'], self::results($both));
    }

    public function testAnExceptionOrAnAbandonedFiberEndsTheLease(): void
    {
        $survivor = $this->start(<<<'PHP'
            $fiber = new Fiber(fn () => apcu_entry('b', fn () => Fiber::suspend()));
            $fiber->start();
            unset($fiber);
            pause(thrown(fn () => apcu_entry('a', fn () => throw new LogicException('no'))));
            PHP, self::SHARED);
        self::assertSame('LogicException: no', $survivor->read());

        $code = 'return [apcu_entry("a", fn () => 1), apcu_entry("b", fn () => 2)];';
        self::assertSame([1, 2], $this->evaluate($code, self::SHARED));
    }

    public function testAfterTheWaitAnotherTakesOverAndTheLateResultIsDropped(): void
    {
        $slow = $this->start(self::SLOW_ENTRY, self::SHARED);
        $slow->read();
        $impatient = self::SHARED + ['larder.wait' => '100ms'];
        self::assertSame('quick', $this->evaluate('return apcu_entry("a", fn () => "quick");', $impatient));

        $slow->resume();
        self::assertSame('slow', $slow->result());
        self::assertSame('quick', $this->shared()->get('a'));
    }

    public function testADeleteDuringTheCallbackWins(): void
    {
        $slow = $this->start(self::SLOW_ENTRY, self::SHARED);
        $slow->read();
        $this->shared()->delete('a');
        $slow->resume();

        self::assertSame('slow', $slow->result());
        self::assertFalse($this->shared()->has('a'));
    }

    /** Waits for a racer to pause inside its callback, and returns its number. */
    private static function computing(array $racers): int
    {
        $paused = static fn () => array_keys(array_filter($racers, static fn ($racer) => $racer->hasReplied()));
        Process::waitUntil('a racer computes', $paused);
        // Time for a second one to enter by mistake.
        usleep(100_000);
        self::assertCount(1, $paused());
        $id = $paused()[0];
        self::assertSame('paused', $racers[$id]->read());

        return $id;
    }
}

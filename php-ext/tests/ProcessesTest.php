<?php

declare(strict_types=1);

namespace Larder\Tests;

use Larder\Tests\Support\Process;
use Larder\Tests\Support\TestCase;

/** Several processes on one store: racing, forking, stopping and dying. */
final class ProcessesTest extends TestCase
{
    /** Overwrites `k` with `$bytes` equal bytes until it is killed. */
    private const WRITER = <<<'PHP'
        $values = [str_repeat('a', $bytes), str_repeat('b', $bytes)];
        apcu_store('k', $values[0]);
        reply(getmypid());
        for ($n = 0; !resumed(); ++$n) {
            apcu_store('k', $values[$n % 2]);
        }
        PHP;

    public function testAReaderSeesOnlyWholeValues(): void
    {
        $store = $this->shared();
        foreach ([10 => 200_000, 10_000_000 => 30] as $bytes => $reads) {
            $writer = $this->writer($bytes);
            for ($wrong = 0; $reads > 0; --$reads) {
                $wrong += (int) !self::isWhole($store->get('k'), $bytes);
            }
            $writer->kill();
            self::assertSame(0, $wrong, "$bytes bytes");
        }
    }

    public function testKilledWritersLeaveAWholeValueAndLoseNoMemory(): void
    {
        mt_srand(1);
        $store = $this->shared(['size' => '64M']);
        for ($round = 0; $round < 40; ++$round) {
            $bytes = [10, 5000, 100_000, 10_000_000][$round % 4];
            $writer = $this->writer($bytes);
            usleep(mt_rand(0, 5000));
            $writer->kill();
            self::assertTrue(self::isWhole($store->get('k'), $bytes), "round $round");
        }

        $store->set('k', str_repeat('x', 28 << 20));
        self::assertSame([], $store->verify());
    }

    public function testAStoppedWriterHoldsUpNoReader(): void
    {
        $store = $this->shared();
        $writer = $this->writer(1000);
        for ($round = 0; $round < 50; ++$round) {
            exec("kill -STOP $writer->pid");
            self::assertTrue(self::isWhole($store->get('k'), 1000));
            exec("kill -CONT $writer->pid");
        }
    }

    public function testExactlyOneRacerAddsEachKey(): void
    {
        $keys = array_map(static fn ($n) => "key $n", range(0, 1999));
        $store = $this->shared();
        $store->setMany(array_fill_keys(array_slice($keys, 1000), 'expired'), ttl: 0.01);
        Process::waitUntil('they expire', static fn () => $store->getMany($keys) === []);

        $wins = self::results($this->race(8, <<<'PHP'
            return array_filter(range(0, 1999), fn ($n) => apcu_add("key $n", $id));
            PHP, self::SHARED));

        self::assertEqualsCanonicalizing(range(0, 1999), array_merge(...$wins));
    }

    public function testCountersAndSwapsLoseNoUpdate(): void
    {
        $this->shared()->set('swapped', 0);
        self::results($this->race(4, <<<'PHP'
            for ($n = 0; $n < 10_000; ++$n) {
                apcu_inc('counted');
                do {
                    $old = apcu_fetch('swapped');
                } while (!apcu_cas('swapped', $old, $old + 1));
            }
            PHP, self::SHARED));

        self::assertSame([40_000, 40_000], array_values($this->shared()->getMany(['counted', 'swapped'])));
    }

    public function testAForkSharesThePrivateStoreAndOutlivesItsParent(): void
    {
        if (!function_exists('pcntl_fork')) {
            self::markTestSkipped('This PHP was built without pcntl.');
        }
        $parent = $this->start(<<<'PHP'
            apcu_store('before', 1);
            if (pcntl_fork() > 0) {
                for ($deadline = time() + 60; time() < $deadline;) {
                    apcu_inc('parent');
                }
                exit;
            }
            while (!apcu_exists('parent')) {
                usleep(1000);
            }
            pause(apcu_store('child', 2));
            return [apcu_fetch(['before', 'child']), apcu_inc('parent') > 1, Larder\Store::default()->verify()];
            PHP);
        self::assertTrue($parent->read());
        $parent->kill();
        $parent->resume();

        self::assertSame([['before' => 1, 'child' => 2], true, []], $parent->read());
    }

    public function testProcessesConvergeAfterTheFileIsUnlinked(): void
    {
        $old = $this->shared();
        $old->set('k', 'before');
        array_map(fn ($file) => unlink("{$this->stores->path}/$file"), $this->stores->files());
        $new = $this->start('pause(apcu_store("k", "after")); return apcu_fetch("answer");', self::SHARED);
        $new->read();

        Process::waitUntil('the old process follows', static fn () => $old->get('k') === 'after');
        $old->set('answer', 42);
        $new->resume();
        self::assertSame(42, $new->result());
    }

    public function testWhatADaemonPrintsAfterClosingItsStreamsNeverReachesTheStore(): void
    {
        $this->shared()->set('k', 'intact');
        $daemon = 'fclose(STDIN); fclose(STDOUT); fclose(STDERR);
            apcu_store("from", "the daemon");
            echo str_repeat("a line of its log\n", 100);';
        $this->start($daemon, self::SHARED)->wait();

        self::assertSame(
            ['k' => 'intact', 'from' => 'the daemon'],
            $this->evaluate('return apcu_fetch(["k", "from"]);', self::SHARED),
        );
    }

    public function testContainersWithTheSamePidAreToldApart(): void
    {
        self::needNamespaces();
        $container = ['unshare', '--pid', '--fork', '--kill-child'];
        $compute = fn ($key) => $this->start(
            "return apcu_entry('$key', function () { pause(getmypid()); return 'first'; });",
            self::SHARED,
            $container,
        );
        [$killed, $alive] = [$compute('a'), $compute('b')];
        self::assertSame([1, 1], [$killed->read(), $alive->read()]);
        $killed->kill();

        $other = $this->start(
            'reply(apcu_entry("a", fn () => "second")); return apcu_entry("b", fn () => "second");',
            self::SHARED,
            $container,
        );
        self::assertSame('second', $other->read());
        usleep(100_000);
        $alive->resume();
        self::assertSame(['first', 'first'], self::results([$alive, $other]));
    }

    private function writer(int $bytes): Process
    {
        $writer = $this->start("\$bytes = $bytes;" . self::WRITER, self::SHARED);
        $writer->read();

        return $writer;
    }

    private static function isWhole(mixed $value, int $bytes): bool
    {
        return $value === str_repeat('a', $bytes) || $value === str_repeat('b', $bytes);
    }
}

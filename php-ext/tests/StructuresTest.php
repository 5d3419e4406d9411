<?php

declare(strict_types=1);

namespace Larder\Tests;

use Larder\CommandException;
use Larder\FullException;
use Larder\Store;
use Larder\Structures;
use Larder\Tests\Support\TestCase;
use Larder\Transaction;

final class StructuresTest extends TestCase
{
    private const OPEN = '$db = Larder\Store::default()->structures();';

    private Structures $db;

    protected function setUp(): void
    {
        parent::setUp();
        $this->db = $this->shared(['size' => '16M'])->structures();
    }

    public function testNamedMethodsShapeTheirReplies(): void
    {
        $db = $this->db;

        self::assertSame([true, null, 'v'], [$db->set('k', 'v'), $db->set('k', 'w', 'NX'), $db->set('k', 1, 'GET')]);
        self::assertSame(['string', 'PONG', 2.5], [$db->type('k'), $db->ping(), $db->incrByFloat('k', 1.5)]);
        self::assertSame([true, false], [$db->expire('k', 60.0), $db->expire(key: 'no', seconds: 60)]);
        self::assertSame(['2.5', null], $db->mget('k', 'no'));

        self::assertSame(2, $db->zadd('board', 120, 'ann', 0.1, 7));
        self::assertSame([0.1, null], [$db->zscore('board', 7), $db->zscore('board', 'no')]);
        self::assertSame(['ann', '7'], $db->zrange('board', 0, -1, 'REV'));
        self::assertSame(['ann' => 120.0, 7 => 0.1], $db->zrange('board', 0, -1, 'REV', 'WITHSCORES'));
        self::assertSame(['0', ['ann' => 120.0]], $db->zscan('board', 0, 'MATCH', 'a*'));
        self::assertSame(['board', '7', 0.1], $db->bzpopmin('board', 1));
        self::assertSame([['ann', 120.0], ['ann', 120.0]], $db->zrandmember('board', -2, 'WITHSCORES'));

        $db->hset('h', "\0\xff", '');
        $db->sadd('s', 'a');
        self::assertSame([["\0\xff" => ''], []], [$db->hgetall('h'), $db->hgetall('no')]);
        self::assertSame([true, false], $db->smismember('s', 'a', 'b'));
    }

    public function testCallGivesTheRawReply(): void
    {
        self::assertSame('OK', $this->db->call('set', 'k', 'v'));
        self::assertSame(1, $this->db->call('ZADD', 'board', [120, 'ann']));
        self::assertSame(['ann', '120'], $this->db->call('ZRANGE', 'board', 0, 9, 'REV', 'WITHSCORES'));
        self::assertSame([1, null], [$this->db->call('EXPIRE', 'k', 9), $this->db->call('LPOP', 'no')]);
    }

    public function testArraysStandForTheirItemsOrPairs(): void
    {
        $db = $this->db;
        $shared = 'b';
        // A call from one of PHP's own functions is never strict.
        $arguments = ['l', array_filter([0, 'a', 0]), [&$shared], new \SplFileInfo('c'), range(1, 20)];
        (new \ReflectionMethod($db, 'rpush'))->invokeArgs($db, $arguments);
        $db->hset('h', ['x', 'y']);
        $db->mset(['a' => 1, 5 => 2]);
        $db->zadd('z', 'NX', ['ann' => 3, 9 => 1.5]);

        self::assertSame(['a', 'b', 'c', ...array_map('strval', range(1, 20))], $db->lrange('l', 0, -1));
        self::assertSame([['x', 'y'], ['1', '2']], [$db->hgetall('h'), $db->mget(['a', 5])]);
        self::assertSame([9 => 1.5, 'ann' => 3.0], $db->zrange('z', 0, -1, 'WITHSCORES'));
        self::assertSame(['l', 'a'], $db->blpop(['no', 'l'], 1));
        self::assertSame(['9', 'ann'], $db->zunion(2, ['no', 'z']));
    }

    public function testBadCallsThrowAndChangeNothing(): void
    {
        $db = $this->db;
        $db->rpush('l', 'a');

        self::assertThrows(CommandException::class, 'WRONGTYPE', fn () => $db->incr('l'));
        self::assertThrows(CommandException::class, "'EVAL'", fn () => $db->call('EVAL', 'return 1', 0));
        self::assertThrows(CommandException::class, 'unknown command', fn () => $db->call('nonsense'));
        self::assertThrows(CommandException::class, 'wrong number', fn () => $db->rpush('l', []));
        self::assertThrows(CommandException::class, 'not a valid float', fn () => $db->zadd('z', NAN, 'a'));
        self::assertThrows(\ArgumentCountError::class, 'exactly 1', fn () => $db->get());
        self::assertThrows(\ArgumentCountError::class, 'named', fn () => $db->set('k', 'v', ex: 5));
        self::assertThrows(\TypeError::class, 'not null', fn () => $db->rpush('l', 'b', null));
        self::assertThrows(\TypeError::class, 'not a boolean', fn () => $db->rpush('l', ['b', false]));
        self::assertThrows(\TypeError::class, 'not an array', fn () => $db->rpush('l', [['b']]));
        self::assertThrows(\TypeError::class, 'not an array', fn () => $db->get(['l']));
        self::assertThrows(\TypeError::class, 'not an array', fn () => $db->set('k', ['v', 'EX', 1]));
        self::assertThrows(\TypeError::class, 'not an array', fn () => $db->rpush(['l', 'b'], 'c'));
        self::assertThrows(\TypeError::class, 'not an array', fn () => $db->mset('a', ['b'], 'c', ['d']));
        self::assertThrows(\TypeError::class, "'EX', 60", fn () => $db->set('k', 'v', ['EX' => 60]));
        self::assertThrows(\Error::class, 'stdClass', fn () => $db->rpush('l', [new \stdClass()]));
        self::assertThrows(\TypeError::class, 'SplFileInfo', fn () => $db->rpush('l', new \SplFileInfo('c')));
        self::assertThrows(FullException::class, 'size', fn () => $db->rpush('l', str_repeat('x', 15 << 20)));
        self::assertSame([['l'], ['a']], [$db->keys('*'), $db->lrange('l', 0, -1)]);
    }

    public function testAnArgumentMayRunCommandsOfItsOwn(): void
    {
        $counter = new class ($this->db) {
            public function __construct(private Structures $db)
            {
            }

            public function __toString(): string
            {
                return (string) $this->db->incr('n');
            }
        };
        $this->db->rpush('l', 'a', [$counter], [$counter]);

        self::assertSame(['a', '1', '2'], $this->db->lrange('l', 0, -1));
    }

    public function testATransactionReturnsEachReplyInItsOwnForm(): void
    {
        $replies = $this->db->transaction(function (Transaction $tx) use (&$kept): void {
            $kept = $tx;
            $tx->set('a', 1);
            $tx->zincrby('z', 2, 'm');
            $tx->call('ZSCORE', 'z', 'm');
            $tx->zrange('z', 0, -1, 'WITHSCORES');
            self::assertNull($this->db->get('a'));
        }, watch: ['a']);

        self::assertSame([true, 2.0, '2', ['m' => 2.0]], $replies);
        self::assertSame([], $this->db->transaction(static fn () => null));
        self::assertThrows(\Error::class, 'is over', static fn () => $kept->incr('a'));
    }

    public function testATransactionThatCannotRunChangesNothing(): void
    {
        $db = $this->db;
        $after = static fn (callable $step) => static function (Transaction $tx) use ($step): void {
            $tx->incr('n');
            $step($tx);
        };

        self::assertNull($db->transaction($after(fn () => $db->set('a', 1)), watch: ['a']));
        self::assertThrows(\LogicException::class, 'mine', fn () => $db->transaction(
            $after(fn () => throw new \LogicException('mine')),
        ));
        self::assertThrows(CommandException::class, 'unknown', fn () => $db->transaction(
            $after(fn ($tx) => $tx->call('nonsense')),
        ));
        self::assertThrows(FullException::class, 'size', fn () => $db->transaction(
            $after(fn ($tx) => $tx->setrange('big', 100 << 20, 'x')),
        ));
        self::assertNull($db->get('n'));

        self::assertThrows(CommandException::class, 'command 2 of the transaction', fn () => $db->transaction(
            $after(fn ($tx) => $tx->lpop('a')),
        ));
        self::assertSame('1', $db->get('n'));
    }

    public function testProcessesThatWatchLoseNoUpdate(): void
    {
        self::results($this->race(3, self::OPEN . '
            for ($done = 0; $done < 500;) {
                $done += (int) (bool) $db->transaction(fn ($tx) => $tx->set("n", $db->get("n") + 1), watch: ["n"]);
            }', self::SHARED));

        self::assertSame('1500', $this->db->get('n'));
    }

    public function testABlockedProcessGetsWhatAnotherPushes(): void
    {
        $consumer = $this->start(self::OPEN . '
            reply($db->brpop("jobs", 0.01));
            return $db->brpop("jobs", 0);', self::SHARED);
        self::assertNull($consumer->read());
        $this->db->lpush('jobs', 'first');

        self::assertSame(['jobs', 'first'], $consumer->result());
    }

    public function testASignalHandlerEndsAWait(): void
    {
        if (!function_exists('pcntl_signal')) {
            self::markTestSkipped('This PHP has no pcntl.');
        }
        $consumer = $this->start(self::OPEN . '
            pcntl_async_signals(true);
            pcntl_signal(SIGTERM, fn () => throw new Exception("stop " . $db->incr("stops")));
            return thrown(fn () => [reply("ready"), $db->blpop("jobs", 0)]);', self::SHARED);
        $consumer->read();
        usleep(20_000);
        $consumer->signal(15);

        self::assertSame('Exception: stop 1', $consumer->result());
    }

    public function testAReplyBeyondTheMemoryLimitEndsOnlyThatRequest(): void
    {
        $this->db->rpush('l', array_fill(0, 5000, str_repeat('x', 1000)));
        $reader = $this->start(self::OPEN . '$db->lrange("l", 0, -1);', self::SHARED + ['memory_limit' => '4M']);

        self::assertSame(255, $reader->wait());
        self::assertStringContainsString('Allowed memory size', $reader->errors());
        self::assertSame(5001, $this->db->rpush('l', 'more'));
    }

    public function testStructuresAndTheCacheHaveSeparateKeys(): void
    {
        $store = Store::temporary(['size' => '4M']);
        $store->set('k', 'cached');
        $store->structures()->set('k', 'kept');
        self::assertSame('cached', $store->get('k'));
        $store->clear();

        self::assertSame('kept', $store->structures()->get('k'));
    }
}

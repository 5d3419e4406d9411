<?php

declare(strict_types=1);

namespace Larder\Library\Tests\Predis;

use Larder\Predis\Connection;
use Larder\Structures;
use Larder\Tests\Support\TestCase;
use Monolog\Formatter\LineFormatter;
use Monolog\Handler\RedisHandler;
use Monolog\Logger;
use Predis\Client;
use Predis\Response\ServerException;
use Predis\Response\Status;
use Predis\Transaction\AbortedMultiExecException;
use Symfony\Component\Cache\Adapter\RedisAdapter;

final class ConnectionTest extends TestCase
{
    private Client $client;
    private Structures $db;

    protected function setUp(): void
    {
        parent::setUp();
        $this->db = $this->shared(['size' => '16M'])->structures();
        $this->client = new Client(new Connection($this->shared()));
    }

    public function testRepliesAreThoseOfAServer(): void
    {
        $client = $this->client;

        self::assertEquals(new Status('PONG'), $client->ping());
        self::assertSame(Status::get('OK'), $client->set('k', 'OK'));
        self::assertSame(['OK', null], [$client->get('k'), $client->get('no')]);
        self::assertSame(2, $client->zadd('z', ['ann' => 1.5, 'bob' => 2]));
        self::assertSame(['ann' => '1.5', 'bob' => '2'], $client->zrange('z', 0, -1, ['withscores' => true]));
        $client->hmset('h', ['a' => null, 'b' => true]);
        self::assertSame(['a' => '', 'b' => '1'], $client->hgetall('h'));
        self::assertNull($client->blpop(['no'], 0.01));
        self::assertStringStartsWith('7.', $client->info()['Server']['redis_version']);
        self::assertThrows(ServerException::class, 'WRONGTYPE', fn () => $client->incr('z'));
        self::assertThrows(ServerException::class, "'EVAL'", fn () => $client->eval('return 1', 0));
        self::assertThrows(ServerException::class, 'OOM', fn () => $client->setrange('k', 100 << 20, 'x'));
    }

    public function testPipelines(): void
    {
        $commands = static fn ($pipe) => $pipe->incr('n')->rpush('l', ["a\r\nb", ''])->lrange('l', 0, 1);

        self::assertSame([1, 2, ["a\r\nb", '']], $this->client->pipeline($commands));
        self::assertSame([2, 4, ["a\r\nb", '']], $this->client->pipeline(['atomic' => true], $commands));
        $this->client->pipeline(['fire-and-forget' => true], $commands);
        self::assertThrows(ServerException::class, 'WRONGTYPE', fn () => $this->client->pipeline(
            static fn ($pipe) => $pipe->incr('l')->incr('n'),
        ));
        self::assertSame(['4'], $this->client->pipeline(static fn ($pipe) => $pipe->get('n')));
    }

    public function testAPipelineInTheWireFormat(): void
    {
        $connection = $this->client->getConnection();
        $connection->write("*3\r\n$3\r\nSET\r\n$0\r\n\r\n$4\r\n\r\n*1\r\n*2\r\n$3\r\nGET\r\n$0\r\n\r\n");

        self::assertSame([Status::get('OK'), "\r\n*1"], [$connection->read(), $connection->read()]);
        self::assertFalse($connection->hasDataToRead());
    }

    public function testTransactions(): void
    {
        $double = fn (callable $meanwhile) => $this->client->transaction(
            ['cas' => true, 'watch' => 'n'],
            static function ($tx) use ($meanwhile): void {
                $n = $tx->get('n');
                $meanwhile();
                $tx->multi();
                $tx->incrby('n', $n);
            },
        );
        $this->db->set('n', 2);

        self::assertSame([4], $double(static fn () => null));
        self::assertThrows(AbortedMultiExecException::class, '', fn () => $double(fn () => $this->db->incr('n')));

        $this->client->multi();
        $this->client->del('n');
        $this->client->disconnect();
        self::assertSame('5', $this->client->get('n'));
    }

    public function testMonologsRedisHandler(): void
    {
        $logger = new Logger('shop');
        foreach (['all' => 0, 'last' => 2] as $key => $cap) {
            $handler = new RedisHandler($this->client, $key, capSize: $cap);
            $logger->pushHandler($handler->setFormatter(new LineFormatter('%message%')));
        }
        array_map($logger->info(...), ['one', 'two', 'three']);

        self::assertSame(['one', 'two', 'three'], $this->db->lrange('all', 0, -1));
        self::assertSame(['two', 'three'], $this->db->lrange('last', 0, -1));
    }

    public function testSymfonysRedisAdapter(): void
    {
        [$pool, $other] = [new RedisAdapter($this->client, 'a'), new RedisAdapter($this->client, 'b')];
        self::assertSame([1, 2], $other->get('k', static fn () => [1, 2]));
        foreach (range(1, 1500) as $number) {
            $pool->saveDeferred($pool->getItem("k$number")->set($number)->expiresAfter($number % 2 ? 600 : null));
        }

        self::assertTrue($pool->commit());
        self::assertSame([7, 8], [$pool->getItem('k7')->get(), $pool->getItem('k8')->get()]);
        self::assertSame([true, -1], [$this->db->ttl('a:k7') > 0, $this->db->ttl('a:k8')]);
        self::assertTrue($pool->deleteItem('k7'));
        self::assertFalse($pool->hasItem('k7'));
        self::assertTrue($pool->clear());
        self::assertSame(['b:k'], $this->db->keys('*'));
        self::assertSame([1, 2], $other->get('k', static fn () => self::fail('It was cleared.')));
        self::assertTrue((new RedisAdapter($this->client))->clear());
        self::assertSame(0, $this->db->dbsize());
    }
}

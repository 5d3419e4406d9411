<?php

declare(strict_types=1);

namespace Larder\Bench\Structures;

use Larder\Structures;

/** Each type, small and large. Loops are written out, since a callback would cost a third of a command. */
final class Workloads
{
    /** @return \Generator<int, Workload> */
    public static function all(): \Generator
    {
        foreach (['20' => 20, '1,000' => 1000, '1M' => 1_000_000] as $size => $count) {
            yield self::strings("$size", $count);
            yield self::hash("$size", $count);
            yield self::set("$size", $count);
            yield self::list("$size", $count);
            yield self::sortedSet("$size", $count);
            yield self::profiles("$size", $count);
        }
        yield self::visitors();
    }

    public static function fail(): never
    {
        throw new \LogicException('A command gave the wrong reply.');
    }

    private static function strings(string $size, int $count): Workload
    {
        $last = $count - 1;
        $fill = static fn (int $n): array => ['SET', "m:$n", $n + 1];

        return new Workload("$size keys", $count, $fill, [
            'GET' => static function (Structures|\Redis $db, int $calls) use ($last): mixed {
                for ($reply = null; $calls > 0; --$calls) {
                    // @mago-expect analysis:mixed-assignment phpredis declares no narrower type
                    $reply = $db->get('m:' . mt_rand(0, $last)) ?: self::fail();
                }

                return $reply;
            },
            'SET' => static function (Structures|\Redis $db, int $calls) use ($last): mixed {
                for ($reply = null; $calls > 0; --$calls) {
                    $reply = $db->set('m:' . mt_rand(0, $last), '1234567890') ?: self::fail();
                }

                return $reply;
            },
            'INCR' => static function (Structures|\Redis $db, int $calls) use ($last): mixed {
                for ($reply = null; $calls > 0; --$calls) {
                    $reply = $db->incr('m:' . mt_rand(0, $last)) ?: self::fail();
                }

                return $reply;
            },
        ]);
    }

    private static function hash(string $size, int $count): Workload
    {
        $last = $count - 1;
        $fill = static fn (int $n): array => ['HSET', 'h', "m:$n", $n + 1];

        return new Workload("a hash of $size", $count, $fill, [
            'HGET' => static function (Structures|\Redis $db, int $calls) use ($last): mixed {
                for ($reply = null; $calls > 0; --$calls) {
                    // @mago-expect analysis:mixed-assignment phpredis declares no narrower type
                    $reply = $db->hget('h', 'm:' . mt_rand(0, $last)) ?: self::fail();
                }

                return $reply;
            },
            'HINCRBY' => static function (Structures|\Redis $db, int $calls) use ($last): mixed {
                for ($reply = null; $calls > 0; --$calls) {
                    $reply = $db->hincrby('h', 'm:' . mt_rand(0, $last), 1) ?: self::fail();
                }

                return $reply;
            },
        ]);
    }

    private static function set(string $size, int $count): Workload
    {
        $last = $count - 1;
        $fill = static fn (int $n): array => ['SADD', 's', "m:$n"];

        return new Workload("a set of $size", $count, $fill, [
            'SISMEMBER' => static function (Structures|\Redis $db, int $calls) use ($last): mixed {
                for ($reply = null; $calls > 0; --$calls) {
                    $reply = $db->sismember('s', 'm:' . mt_rand(0, $last)) ?: self::fail();
                }

                return $reply;
            },
            'SREM and SADD' => static function (Structures|\Redis $db, int $calls) use ($last): mixed {
                for ($reply = null; $calls > 0; --$calls) {
                    $reply = $db->srem('s', $member = 'm:' . mt_rand(0, $last)) ?: self::fail();
                    $reply = $db->sadd('s', $member) ?: self::fail();
                }

                return $reply;
            },
        ]);
    }

    private static function list(string $size, int $count): Workload
    {
        $last = $count - 1;
        $fill = static fn (int $n): array => ['RPUSH', 'l', "m:$n"];

        return new Workload("a list of $size", $count, $fill, [
            'LPUSH and RPOP' => static function (Structures|\Redis $db, int $calls) use ($last): mixed {
                for ($reply = null; $calls > 0; --$calls) {
                    $reply = $db->lpush('l', 'm:' . mt_rand(0, $last)) ?: self::fail();
                    $reply = $db->rpop('l') ?: self::fail();
                }

                return $reply;
            },
            'LRANGE of 10' => static function (Structures|\Redis $db, int $calls): mixed {
                for ($reply = null; $calls > 0; --$calls) {
                    $reply = $db->lrange('l', 0, 9) ?: self::fail();
                }

                return $reply;
            },
        ]);
    }

    private static function sortedSet(string $size, int $count): Workload
    {
        $last = $count - 1;
        $fill = static fn (int $n): array => ['ZADD', 'z', $n * 7919 % $count + 1, "m:$n"];

        return new Workload("a sorted set of $size", $count, $fill, [
            'ZSCORE' => static function (Structures|\Redis $db, int $calls) use ($last): mixed {
                for ($reply = null; $calls > 0; --$calls) {
                    $reply = $db->zscore('z', 'm:' . mt_rand(0, $last)) ?: self::fail();
                }

                return $reply;
            },
            'ZREVRANK' => static function (Structures|\Redis $db, int $calls) use ($last): mixed {
                for ($reply = null; $calls > 0; --$calls) {
                    $reply = $db->zrevrank('z', 'm:' . mt_rand(0, $last)) ?? self::fail();
                }

                return $reply;
            },
            'ZREVRANGE of 10' => static function (Structures|\Redis $db, int $calls): mixed {
                for ($reply = null; $calls > 0; --$calls) {
                    $reply = $db->zrevrange('z', 0, 9) ?: self::fail();
                }

                return $reply;
            },
            'ZINCRBY' => static function (Structures|\Redis $db, int $calls) use ($last): mixed {
                for ($reply = null; $calls > 0; --$calls) {
                    $reply = $db->zincrby('z', mt_rand(1, $last), 'm:' . mt_rand(0, $last)) ?: self::fail();
                }

                return $reply;
            },
        ]);
    }

    private static function profiles(string $size, int $count): Workload
    {
        $last = $count - 1;
        $fill = static fn (int $n): array => ['HSET', "m:$n", 'id', $n, 'name', "User $n", 'city', 'Rome', 'rate', 4];

        return new Workload("$size hashes of 4", $count, $fill, [
            'HGETALL' => static function (Structures|\Redis $db, int $calls) use ($last): mixed {
                for ($reply = null; $calls > 0; --$calls) {
                    $reply = $db->hgetall('m:' . mt_rand(0, $last)) ?: self::fail();
                }

                return $reply;
            },
        ]);
    }

    private static function visitors(): Workload
    {
        $fill = static fn (int $n): array => ['PFADD', 'p', ...range($n, 99_999, 1000)];

        return new Workload('a HyperLogLog', 1000, $fill, [
            'PFADD' => static function (Structures|\Redis $db, int $calls): mixed {
                for ($reply = null; $calls > 0; --$calls) {
                    $reply = $db->pfadd('p', ['m:' . mt_rand()]);
                }

                return $reply;
            },
        ]);
    }
}

<?php

/**
 * Redis's data structures, for editors and type checkers. Never include this file.
 *
 * The methods between the markers come from the command table: `UPDATE_SIGNATURES=1 cargo test signatures`.
 */

declare(strict_types=1);

namespace Larder;

/**
 * Redis's commands, with their arguments in Redis's order. Any of them may throw a subclass of `Larder\Exception`.
 *
 * Where a command takes several arguments of one kind, an array stands for its values. In `hset()`, `hmset()`,
 * `mset()` and `msetnx()` it stands for its keys and values, and in `zadd()` it maps members to scores.
 */
final class Structures
{
    private function __construct()
    {
    }

    /** Runs any command, and returns the raw reply: a string, an integer, null or a list of those. */
    public function call(string $command, string|int|float|array ...$arguments): mixed
    {
    }

    /**
     * Runs what `$queue` queues on its argument as one atomic change.
     *
     * @param callable(Transaction): mixed $queue
     * @param list<string|int> $watch
     * @return list<mixed>|null The replies; or null, with nothing run, if a watched key has changed since this call began.
     * @throws CommandException A command failed. As in Redis, the others have run.
     */
    public function transaction(callable $queue, array $watch = []): ?array
    {
    }

    /** Opens a connection, for a Redis client library. */
    public function connect(): Connection
    {
    }

    // begin Structures
    /** `COPY source destination [options...]` */
    public function copy(string|int|float $source, string|int|float $destination, string|int|float|array ...$more): bool
    {
    }

    /** `DEL key [keys...]` */
    public function del(string|int|float|array $key, string|int|float|array ...$more): int
    {
    }

    /** `EXISTS key [keys...]` */
    public function exists(string|int|float|array $key, string|int|float|array ...$more): int
    {
    }

    /** `EXPIRE key seconds [options...]` */
    public function expire(string|int|float $key, string|int|float $seconds, string|int|float|array ...$more): bool
    {
    }

    /** `EXPIREAT key time [options...]` */
    public function expireat(string|int|float $key, string|int|float $time, string|int|float|array ...$more): bool
    {
    }

    /** `EXPIRETIME key` */
    public function expiretime(string|int|float $key): int
    {
    }

    /**
     * `KEYS pattern`
     *
     * @return list<string>
     */
    public function keys(string|int|float $pattern): array
    {
    }

    /** `PERSIST key` */
    public function persist(string|int|float $key): bool
    {
    }

    /** `PEXPIRE key milliseconds [options...]` */
    public function pexpire(string|int|float $key, string|int|float $milliseconds, string|int|float|array ...$more): bool
    {
    }

    /** `PEXPIREAT key time_ms [options...]` */
    public function pexpireat(string|int|float $key, string|int|float $time_ms, string|int|float|array ...$more): bool
    {
    }

    /** `PEXPIRETIME key` */
    public function pexpiretime(string|int|float $key): int
    {
    }

    /** `PTTL key` */
    public function pttl(string|int|float $key): int
    {
    }

    /** `RANDOMKEY` */
    public function randomkey(): string|null
    {
    }

    /** `RENAME key new_key` */
    public function rename(string|int|float $key, string|int|float $new_key): bool
    {
    }

    /** `RENAMENX key new_key` */
    public function renamenx(string|int|float $key, string|int|float $new_key): bool
    {
    }

    /**
     * `SCAN cursor [options...]`
     *
     * @return array{string, list<string>}
     */
    public function scan(string|int|float $cursor, string|int|float|array ...$more): array
    {
    }

    /** `TOUCH key [keys...]` */
    public function touch(string|int|float|array $key, string|int|float|array ...$more): int
    {
    }

    /** `TTL key` */
    public function ttl(string|int|float $key): int
    {
    }

    /** `TYPE key` */
    public function type(string|int|float $key): string
    {
    }

    /** `UNLINK key [keys...]` */
    public function unlink(string|int|float|array $key, string|int|float|array ...$more): int
    {
    }

    /** `APPEND key value` */
    public function append(string|int|float $key, string|int|float $value): int
    {
    }

    /** `DECR key` */
    public function decr(string|int|float $key): int
    {
    }

    /** `DECRBY key decrement` */
    public function decrby(string|int|float $key, string|int|float $decrement): int
    {
    }

    /** `GET key` */
    public function get(string|int|float $key): string|null
    {
    }

    /** `GETDEL key` */
    public function getdel(string|int|float $key): string|null
    {
    }

    /** `GETEX key [options...]` */
    public function getex(string|int|float $key, string|int|float|array ...$more): string|null
    {
    }

    /** `GETRANGE key start stop` */
    public function getrange(string|int|float $key, string|int|float $start, string|int|float $stop): string
    {
    }

    /** `GETSET key value` */
    public function getset(string|int|float $key, string|int|float $value): string|null
    {
    }

    /** `INCR key` */
    public function incr(string|int|float $key): int
    {
    }

    /** `INCRBY key increment` */
    public function incrby(string|int|float $key, string|int|float $increment): int
    {
    }

    /** `INCRBYFLOAT key increment` */
    public function incrbyfloat(string|int|float $key, string|int|float $increment): float
    {
    }

    /**
     * `MGET key [keys...]`
     *
     * @return list<string|null>
     */
    public function mget(string|int|float|array $key, string|int|float|array ...$more): array
    {
    }

    /** `MSET key value [pairs...]` */
    public function mset(string|int|float|array ...$more): bool
    {
    }

    /** `MSETNX key value [pairs...]` */
    public function msetnx(string|int|float|array ...$more): bool
    {
    }

    /** `PSETEX key milliseconds value` */
    public function psetex(string|int|float $key, string|int|float $milliseconds, string|int|float $value): bool
    {
    }

    /** `SET key value [options...]` */
    public function set(string|int|float $key, string|int|float $value, string|int|float|array ...$more): bool|string|null
    {
    }

    /** `SETEX key seconds value` */
    public function setex(string|int|float $key, string|int|float $seconds, string|int|float $value): bool
    {
    }

    /** `SETNX key value` */
    public function setnx(string|int|float $key, string|int|float $value): bool
    {
    }

    /** `SETRANGE key offset value` */
    public function setrange(string|int|float $key, string|int|float $offset, string|int|float $value): int
    {
    }

    /** `STRLEN key` */
    public function strlen(string|int|float $key): int
    {
    }

    /** `SUBSTR key start stop` */
    public function substr(string|int|float $key, string|int|float $start, string|int|float $stop): string
    {
    }

    /** `BITCOUNT key [range...]` */
    public function bitcount(string|int|float $key, string|int|float|array ...$more): int
    {
    }

    /**
     * `BITFIELD key [operations...]`
     *
     * @return list<int|null>
     */
    public function bitfield(string|int|float $key, string|int|float|array ...$more): array
    {
    }

    /**
     * `BITFIELD_RO key [operations...]`
     *
     * @return list<int|null>
     */
    public function bitfield_ro(string|int|float $key, string|int|float|array ...$more): array
    {
    }

    /** `BITOP operation destination key [keys...]` */
    public function bitop(string|int|float $operation, string|int|float $destination, string|int|float|array $key, string|int|float|array ...$more): int
    {
    }

    /** `BITPOS key bit [range...]` */
    public function bitpos(string|int|float $key, string|int|float $bit, string|int|float|array ...$more): int
    {
    }

    /** `GETBIT key offset` */
    public function getbit(string|int|float $key, string|int|float $offset): int
    {
    }

    /** `SETBIT key offset bit` */
    public function setbit(string|int|float $key, string|int|float $offset, string|int|float $bit): int
    {
    }

    /** `BLMOVE source destination from to timeout` */
    public function blmove(string|int|float $source, string|int|float $destination, string|int|float $from, string|int|float $to, string|int|float $timeout): string|null
    {
    }

    /** `BLMPOP timeout key_count key [options...]` */
    public function blmpop(string|int|float $timeout, string|int|float $key_count, string|int|float|array $key, string|int|float|array ...$more): mixed
    {
    }

    /**
     * `BLPOP key [keys_and_timeout...]`
     *
     * @return list<string>|null
     */
    public function blpop(string|int|float|array $key, string|int|float|array ...$more): array|null
    {
    }

    /**
     * `BRPOP key [keys_and_timeout...]`
     *
     * @return list<string>|null
     */
    public function brpop(string|int|float|array $key, string|int|float|array ...$more): array|null
    {
    }

    /** `BRPOPLPUSH source destination timeout` */
    public function brpoplpush(string|int|float $source, string|int|float $destination, string|int|float $timeout): string|null
    {
    }

    /** `LINDEX key index` */
    public function lindex(string|int|float $key, string|int|float $index): string|null
    {
    }

    /** `LINSERT key side pivot element` */
    public function linsert(string|int|float $key, string|int|float $side, string|int|float $pivot, string|int|float $element): int
    {
    }

    /** `LLEN key` */
    public function llen(string|int|float $key): int
    {
    }

    /** `LMOVE source destination from to` */
    public function lmove(string|int|float $source, string|int|float $destination, string|int|float $from, string|int|float $to): string|null
    {
    }

    /** `LMPOP key_count key [options...]` */
    public function lmpop(string|int|float $key_count, string|int|float|array $key, string|int|float|array ...$more): mixed
    {
    }

    /**
     * `LPOP key [count]`
     *
     * @return string|list<string>|null
     */
    public function lpop(string|int|float $key, string|int|float ...$more): string|array|null
    {
    }

    /**
     * `LPOS key element [options...]`
     *
     * @return int|list<int>|null
     */
    public function lpos(string|int|float $key, string|int|float $element, string|int|float|array ...$more): int|array|null
    {
    }

    /** `LPUSH key element [elements...]` */
    public function lpush(string|int|float $key, string|int|float|array $element, string|int|float|array ...$more): int
    {
    }

    /** `LPUSHX key element [elements...]` */
    public function lpushx(string|int|float $key, string|int|float|array $element, string|int|float|array ...$more): int
    {
    }

    /**
     * `LRANGE key start stop`
     *
     * @return list<string>
     */
    public function lrange(string|int|float $key, string|int|float $start, string|int|float $stop): array
    {
    }

    /** `LREM key count element` */
    public function lrem(string|int|float $key, string|int|float $count, string|int|float $element): int
    {
    }

    /** `LSET key index element` */
    public function lset(string|int|float $key, string|int|float $index, string|int|float $element): bool
    {
    }

    /** `LTRIM key start stop` */
    public function ltrim(string|int|float $key, string|int|float $start, string|int|float $stop): bool
    {
    }

    /**
     * `RPOP key [count]`
     *
     * @return string|list<string>|null
     */
    public function rpop(string|int|float $key, string|int|float ...$more): string|array|null
    {
    }

    /** `RPOPLPUSH source destination` */
    public function rpoplpush(string|int|float $source, string|int|float $destination): string|null
    {
    }

    /** `RPUSH key element [elements...]` */
    public function rpush(string|int|float $key, string|int|float|array $element, string|int|float|array ...$more): int
    {
    }

    /** `RPUSHX key element [elements...]` */
    public function rpushx(string|int|float $key, string|int|float|array $element, string|int|float|array ...$more): int
    {
    }

    /** `HDEL key field [fields...]` */
    public function hdel(string|int|float $key, string|int|float|array $field, string|int|float|array ...$more): int
    {
    }

    /** `HEXISTS key field` */
    public function hexists(string|int|float $key, string|int|float $field): bool
    {
    }

    /** `HGET key field` */
    public function hget(string|int|float $key, string|int|float $field): string|null
    {
    }

    /**
     * `HGETALL key`
     *
     * @return array<array-key, string>
     */
    public function hgetall(string|int|float $key): array
    {
    }

    /** `HINCRBY key field increment` */
    public function hincrby(string|int|float $key, string|int|float $field, string|int|float $increment): int
    {
    }

    /** `HINCRBYFLOAT key field increment` */
    public function hincrbyfloat(string|int|float $key, string|int|float $field, string|int|float $increment): float
    {
    }

    /**
     * `HKEYS key`
     *
     * @return list<string>
     */
    public function hkeys(string|int|float $key): array
    {
    }

    /** `HLEN key` */
    public function hlen(string|int|float $key): int
    {
    }

    /**
     * `HMGET key field [fields...]`
     *
     * @return list<string|null>
     */
    public function hmget(string|int|float $key, string|int|float|array $field, string|int|float|array ...$more): array
    {
    }

    /** `HMSET key field value [pairs...]` */
    public function hmset(string|int|float $key, string|int|float|array ...$more): bool
    {
    }

    /**
     * `HRANDFIELD key [count] [options...]`
     *
     * @return string|list<string>|list<array{string, string}>|null
     */
    public function hrandfield(string|int|float $key, string|int|float|array ...$more): string|array|null
    {
    }

    /**
     * `HSCAN key cursor [options...]`
     *
     * @return array{string, array<array-key, string>}
     */
    public function hscan(string|int|float $key, string|int|float $cursor, string|int|float|array ...$more): array
    {
    }

    /** `HSET key field value [pairs...]` */
    public function hset(string|int|float $key, string|int|float|array ...$more): int
    {
    }

    /** `HSETNX key field value` */
    public function hsetnx(string|int|float $key, string|int|float $field, string|int|float $value): bool
    {
    }

    /** `HSTRLEN key field` */
    public function hstrlen(string|int|float $key, string|int|float $field): int
    {
    }

    /**
     * `HVALS key`
     *
     * @return list<string>
     */
    public function hvals(string|int|float $key): array
    {
    }

    /** `SADD key member [members...]` */
    public function sadd(string|int|float $key, string|int|float|array $member, string|int|float|array ...$more): int
    {
    }

    /** `SCARD key` */
    public function scard(string|int|float $key): int
    {
    }

    /**
     * `SDIFF key [keys...]`
     *
     * @return list<string>
     */
    public function sdiff(string|int|float|array $key, string|int|float|array ...$more): array
    {
    }

    /** `SDIFFSTORE destination key [keys...]` */
    public function sdiffstore(string|int|float $destination, string|int|float|array $key, string|int|float|array ...$more): int
    {
    }

    /**
     * `SINTER key [keys...]`
     *
     * @return list<string>
     */
    public function sinter(string|int|float|array $key, string|int|float|array ...$more): array
    {
    }

    /** `SINTERCARD key_count key [options...]` */
    public function sintercard(string|int|float $key_count, string|int|float|array $key, string|int|float|array ...$more): int
    {
    }

    /** `SINTERSTORE destination key [keys...]` */
    public function sinterstore(string|int|float $destination, string|int|float|array $key, string|int|float|array ...$more): int
    {
    }

    /** `SISMEMBER key member` */
    public function sismember(string|int|float $key, string|int|float $member): bool
    {
    }

    /**
     * `SMEMBERS key`
     *
     * @return list<string>
     */
    public function smembers(string|int|float $key): array
    {
    }

    /**
     * `SMISMEMBER key member [members...]`
     *
     * @return list<bool>
     */
    public function smismember(string|int|float $key, string|int|float|array $member, string|int|float|array ...$more): array
    {
    }

    /** `SMOVE source destination member` */
    public function smove(string|int|float $source, string|int|float $destination, string|int|float $member): bool
    {
    }

    /**
     * `SPOP key [count]`
     *
     * @return string|list<string>|null
     */
    public function spop(string|int|float $key, string|int|float ...$more): string|array|null
    {
    }

    /**
     * `SRANDMEMBER key [count]`
     *
     * @return string|list<string>|null
     */
    public function srandmember(string|int|float $key, string|int|float ...$more): string|array|null
    {
    }

    /** `SREM key member [members...]` */
    public function srem(string|int|float $key, string|int|float|array $member, string|int|float|array ...$more): int
    {
    }

    /**
     * `SSCAN key cursor [options...]`
     *
     * @return array{string, list<string>}
     */
    public function sscan(string|int|float $key, string|int|float $cursor, string|int|float|array ...$more): array
    {
    }

    /**
     * `SUNION key [keys...]`
     *
     * @return list<string>
     */
    public function sunion(string|int|float|array $key, string|int|float|array ...$more): array
    {
    }

    /** `SUNIONSTORE destination key [keys...]` */
    public function sunionstore(string|int|float $destination, string|int|float|array $key, string|int|float|array ...$more): int
    {
    }

    /** `BZMPOP timeout key_count key [options...]` */
    public function bzmpop(string|int|float $timeout, string|int|float $key_count, string|int|float|array $key, string|int|float|array ...$more): mixed
    {
    }

    /** `BZPOPMAX key [keys_and_timeout...]` */
    public function bzpopmax(string|int|float|array $key, string|int|float|array ...$more): mixed
    {
    }

    /** `BZPOPMIN key [keys_and_timeout...]` */
    public function bzpopmin(string|int|float|array $key, string|int|float|array ...$more): mixed
    {
    }

    /** `ZADD key score member [more...]` */
    public function zadd(string|int|float $key, string|int|float|array ...$more): int|float|null
    {
    }

    /** `ZCARD key` */
    public function zcard(string|int|float $key): int
    {
    }

    /** `ZCOUNT key min max` */
    public function zcount(string|int|float $key, string|int|float $min, string|int|float $max): int
    {
    }

    /**
     * `ZDIFF key_count key [options...]`
     *
     * @return list<string>|array<array-key, float>
     */
    public function zdiff(string|int|float $key_count, string|int|float|array $key, string|int|float|array ...$more): array
    {
    }

    /** `ZDIFFSTORE destination key_count key [keys...]` */
    public function zdiffstore(string|int|float $destination, string|int|float $key_count, string|int|float|array $key, string|int|float|array ...$more): int
    {
    }

    /** `ZINCRBY key increment member` */
    public function zincrby(string|int|float $key, string|int|float $increment, string|int|float $member): float
    {
    }

    /**
     * `ZINTER key_count key [options...]`
     *
     * @return list<string>|array<array-key, float>
     */
    public function zinter(string|int|float $key_count, string|int|float|array $key, string|int|float|array ...$more): array
    {
    }

    /** `ZINTERCARD key_count key [options...]` */
    public function zintercard(string|int|float $key_count, string|int|float|array $key, string|int|float|array ...$more): int
    {
    }

    /** `ZINTERSTORE destination key_count key [options...]` */
    public function zinterstore(string|int|float $destination, string|int|float $key_count, string|int|float|array $key, string|int|float|array ...$more): int
    {
    }

    /** `ZLEXCOUNT key min max` */
    public function zlexcount(string|int|float $key, string|int|float $min, string|int|float $max): int
    {
    }

    /** `ZMPOP key_count key [options...]` */
    public function zmpop(string|int|float $key_count, string|int|float|array $key, string|int|float|array ...$more): mixed
    {
    }

    /**
     * `ZMSCORE key member [members...]`
     *
     * @return list<float|null>
     */
    public function zmscore(string|int|float $key, string|int|float|array $member, string|int|float|array ...$more): array
    {
    }

    /**
     * `ZPOPMAX key [count]`
     *
     * @return array<array-key, float>
     */
    public function zpopmax(string|int|float $key, string|int|float ...$more): array
    {
    }

    /**
     * `ZPOPMIN key [count]`
     *
     * @return array<array-key, float>
     */
    public function zpopmin(string|int|float $key, string|int|float ...$more): array
    {
    }

    /**
     * `ZRANDMEMBER key [count] [options...]`
     *
     * @return string|list<string>|list<array{string, float}>|null
     */
    public function zrandmember(string|int|float $key, string|int|float|array ...$more): string|array|null
    {
    }

    /**
     * `ZRANGE key start stop [options...]`
     *
     * @return list<string>|array<array-key, float>
     */
    public function zrange(string|int|float $key, string|int|float $start, string|int|float $stop, string|int|float|array ...$more): array
    {
    }

    /**
     * `ZRANGEBYLEX key min max [options...]`
     *
     * @return list<string>
     */
    public function zrangebylex(string|int|float $key, string|int|float $min, string|int|float $max, string|int|float|array ...$more): array
    {
    }

    /**
     * `ZRANGEBYSCORE key min max [options...]`
     *
     * @return list<string>|array<array-key, float>
     */
    public function zrangebyscore(string|int|float $key, string|int|float $min, string|int|float $max, string|int|float|array ...$more): array
    {
    }

    /** `ZRANGESTORE destination source start stop [options...]` */
    public function zrangestore(string|int|float $destination, string|int|float $source, string|int|float $start, string|int|float $stop, string|int|float|array ...$more): int
    {
    }

    /** `ZRANK key member` */
    public function zrank(string|int|float $key, string|int|float $member): int|null
    {
    }

    /** `ZREM key member [members...]` */
    public function zrem(string|int|float $key, string|int|float|array $member, string|int|float|array ...$more): int
    {
    }

    /** `ZREMRANGEBYLEX key min max` */
    public function zremrangebylex(string|int|float $key, string|int|float $min, string|int|float $max): int
    {
    }

    /** `ZREMRANGEBYRANK key start stop` */
    public function zremrangebyrank(string|int|float $key, string|int|float $start, string|int|float $stop): int
    {
    }

    /** `ZREMRANGEBYSCORE key min max` */
    public function zremrangebyscore(string|int|float $key, string|int|float $min, string|int|float $max): int
    {
    }

    /**
     * `ZREVRANGE key start stop [options...]`
     *
     * @return list<string>|array<array-key, float>
     */
    public function zrevrange(string|int|float $key, string|int|float $start, string|int|float $stop, string|int|float|array ...$more): array
    {
    }

    /**
     * `ZREVRANGEBYLEX key max min [options...]`
     *
     * @return list<string>
     */
    public function zrevrangebylex(string|int|float $key, string|int|float $max, string|int|float $min, string|int|float|array ...$more): array
    {
    }

    /**
     * `ZREVRANGEBYSCORE key max min [options...]`
     *
     * @return list<string>|array<array-key, float>
     */
    public function zrevrangebyscore(string|int|float $key, string|int|float $max, string|int|float $min, string|int|float|array ...$more): array
    {
    }

    /** `ZREVRANK key member` */
    public function zrevrank(string|int|float $key, string|int|float $member): int|null
    {
    }

    /**
     * `ZSCAN key cursor [options...]`
     *
     * @return array{string, array<array-key, float>}
     */
    public function zscan(string|int|float $key, string|int|float $cursor, string|int|float|array ...$more): array
    {
    }

    /** `ZSCORE key member` */
    public function zscore(string|int|float $key, string|int|float $member): float|null
    {
    }

    /**
     * `ZUNION key_count key [options...]`
     *
     * @return list<string>|array<array-key, float>
     */
    public function zunion(string|int|float $key_count, string|int|float|array $key, string|int|float|array ...$more): array
    {
    }

    /** `ZUNIONSTORE destination key_count key [options...]` */
    public function zunionstore(string|int|float $destination, string|int|float $key_count, string|int|float|array $key, string|int|float|array ...$more): int
    {
    }

    /** `PFADD key [elements...]` */
    public function pfadd(string|int|float $key, string|int|float|array ...$more): bool
    {
    }

    /** `PFCOUNT key [keys...]` */
    public function pfcount(string|int|float|array $key, string|int|float|array ...$more): int
    {
    }

    /** `PFMERGE destination [sources...]` */
    public function pfmerge(string|int|float $destination, string|int|float|array ...$more): bool
    {
    }

    /** `DBSIZE` */
    public function dbsize(): int
    {
    }

    /** `ECHO message` */
    public function echo(string|int|float $message): string
    {
    }

    /** `FLUSHALL [mode]` */
    public function flushall(string|int|float ...$more): bool
    {
    }

    /** `FLUSHDB [mode]` */
    public function flushdb(string|int|float ...$more): bool
    {
    }

    /** `INFO [sections...]` */
    public function info(string|int|float|array ...$more): string
    {
    }

    /** `PING [message]` */
    public function ping(string|int|float ...$more): string
    {
    }

    /**
     * `TIME`
     *
     * @return list<string>
     */
    public function time(): array
    {
    }

    // end Structures
}

/** Queues the commands of `Structures::transaction()`. */
final class Transaction
{
    private function __construct()
    {
    }

    public function call(string $command, string|int|float|array ...$arguments): void
    {
    }

    // begin Transaction
    /** `COPY source destination [options...]` */
    public function copy(string|int|float $source, string|int|float $destination, string|int|float|array ...$more): void
    {
    }

    /** `DEL key [keys...]` */
    public function del(string|int|float|array $key, string|int|float|array ...$more): void
    {
    }

    /** `EXISTS key [keys...]` */
    public function exists(string|int|float|array $key, string|int|float|array ...$more): void
    {
    }

    /** `EXPIRE key seconds [options...]` */
    public function expire(string|int|float $key, string|int|float $seconds, string|int|float|array ...$more): void
    {
    }

    /** `EXPIREAT key time [options...]` */
    public function expireat(string|int|float $key, string|int|float $time, string|int|float|array ...$more): void
    {
    }

    /** `EXPIRETIME key` */
    public function expiretime(string|int|float $key): void
    {
    }

    /** `KEYS pattern` */
    public function keys(string|int|float $pattern): void
    {
    }

    /** `PERSIST key` */
    public function persist(string|int|float $key): void
    {
    }

    /** `PEXPIRE key milliseconds [options...]` */
    public function pexpire(string|int|float $key, string|int|float $milliseconds, string|int|float|array ...$more): void
    {
    }

    /** `PEXPIREAT key time_ms [options...]` */
    public function pexpireat(string|int|float $key, string|int|float $time_ms, string|int|float|array ...$more): void
    {
    }

    /** `PEXPIRETIME key` */
    public function pexpiretime(string|int|float $key): void
    {
    }

    /** `PTTL key` */
    public function pttl(string|int|float $key): void
    {
    }

    /** `RANDOMKEY` */
    public function randomkey(): void
    {
    }

    /** `RENAME key new_key` */
    public function rename(string|int|float $key, string|int|float $new_key): void
    {
    }

    /** `RENAMENX key new_key` */
    public function renamenx(string|int|float $key, string|int|float $new_key): void
    {
    }

    /** `SCAN cursor [options...]` */
    public function scan(string|int|float $cursor, string|int|float|array ...$more): void
    {
    }

    /** `TOUCH key [keys...]` */
    public function touch(string|int|float|array $key, string|int|float|array ...$more): void
    {
    }

    /** `TTL key` */
    public function ttl(string|int|float $key): void
    {
    }

    /** `TYPE key` */
    public function type(string|int|float $key): void
    {
    }

    /** `UNLINK key [keys...]` */
    public function unlink(string|int|float|array $key, string|int|float|array ...$more): void
    {
    }

    /** `APPEND key value` */
    public function append(string|int|float $key, string|int|float $value): void
    {
    }

    /** `DECR key` */
    public function decr(string|int|float $key): void
    {
    }

    /** `DECRBY key decrement` */
    public function decrby(string|int|float $key, string|int|float $decrement): void
    {
    }

    /** `GET key` */
    public function get(string|int|float $key): void
    {
    }

    /** `GETDEL key` */
    public function getdel(string|int|float $key): void
    {
    }

    /** `GETEX key [options...]` */
    public function getex(string|int|float $key, string|int|float|array ...$more): void
    {
    }

    /** `GETRANGE key start stop` */
    public function getrange(string|int|float $key, string|int|float $start, string|int|float $stop): void
    {
    }

    /** `GETSET key value` */
    public function getset(string|int|float $key, string|int|float $value): void
    {
    }

    /** `INCR key` */
    public function incr(string|int|float $key): void
    {
    }

    /** `INCRBY key increment` */
    public function incrby(string|int|float $key, string|int|float $increment): void
    {
    }

    /** `INCRBYFLOAT key increment` */
    public function incrbyfloat(string|int|float $key, string|int|float $increment): void
    {
    }

    /** `MGET key [keys...]` */
    public function mget(string|int|float|array $key, string|int|float|array ...$more): void
    {
    }

    /** `MSET key value [pairs...]` */
    public function mset(string|int|float|array ...$more): void
    {
    }

    /** `MSETNX key value [pairs...]` */
    public function msetnx(string|int|float|array ...$more): void
    {
    }

    /** `PSETEX key milliseconds value` */
    public function psetex(string|int|float $key, string|int|float $milliseconds, string|int|float $value): void
    {
    }

    /** `SET key value [options...]` */
    public function set(string|int|float $key, string|int|float $value, string|int|float|array ...$more): void
    {
    }

    /** `SETEX key seconds value` */
    public function setex(string|int|float $key, string|int|float $seconds, string|int|float $value): void
    {
    }

    /** `SETNX key value` */
    public function setnx(string|int|float $key, string|int|float $value): void
    {
    }

    /** `SETRANGE key offset value` */
    public function setrange(string|int|float $key, string|int|float $offset, string|int|float $value): void
    {
    }

    /** `STRLEN key` */
    public function strlen(string|int|float $key): void
    {
    }

    /** `SUBSTR key start stop` */
    public function substr(string|int|float $key, string|int|float $start, string|int|float $stop): void
    {
    }

    /** `BITCOUNT key [range...]` */
    public function bitcount(string|int|float $key, string|int|float|array ...$more): void
    {
    }

    /** `BITFIELD key [operations...]` */
    public function bitfield(string|int|float $key, string|int|float|array ...$more): void
    {
    }

    /** `BITFIELD_RO key [operations...]` */
    public function bitfield_ro(string|int|float $key, string|int|float|array ...$more): void
    {
    }

    /** `BITOP operation destination key [keys...]` */
    public function bitop(string|int|float $operation, string|int|float $destination, string|int|float|array $key, string|int|float|array ...$more): void
    {
    }

    /** `BITPOS key bit [range...]` */
    public function bitpos(string|int|float $key, string|int|float $bit, string|int|float|array ...$more): void
    {
    }

    /** `GETBIT key offset` */
    public function getbit(string|int|float $key, string|int|float $offset): void
    {
    }

    /** `SETBIT key offset bit` */
    public function setbit(string|int|float $key, string|int|float $offset, string|int|float $bit): void
    {
    }

    /** `BLMOVE source destination from to timeout` */
    public function blmove(string|int|float $source, string|int|float $destination, string|int|float $from, string|int|float $to, string|int|float $timeout): void
    {
    }

    /** `BLMPOP timeout key_count key [options...]` */
    public function blmpop(string|int|float $timeout, string|int|float $key_count, string|int|float|array $key, string|int|float|array ...$more): void
    {
    }

    /** `BLPOP key [keys_and_timeout...]` */
    public function blpop(string|int|float|array $key, string|int|float|array ...$more): void
    {
    }

    /** `BRPOP key [keys_and_timeout...]` */
    public function brpop(string|int|float|array $key, string|int|float|array ...$more): void
    {
    }

    /** `BRPOPLPUSH source destination timeout` */
    public function brpoplpush(string|int|float $source, string|int|float $destination, string|int|float $timeout): void
    {
    }

    /** `LINDEX key index` */
    public function lindex(string|int|float $key, string|int|float $index): void
    {
    }

    /** `LINSERT key side pivot element` */
    public function linsert(string|int|float $key, string|int|float $side, string|int|float $pivot, string|int|float $element): void
    {
    }

    /** `LLEN key` */
    public function llen(string|int|float $key): void
    {
    }

    /** `LMOVE source destination from to` */
    public function lmove(string|int|float $source, string|int|float $destination, string|int|float $from, string|int|float $to): void
    {
    }

    /** `LMPOP key_count key [options...]` */
    public function lmpop(string|int|float $key_count, string|int|float|array $key, string|int|float|array ...$more): void
    {
    }

    /** `LPOP key [count]` */
    public function lpop(string|int|float $key, string|int|float ...$more): void
    {
    }

    /** `LPOS key element [options...]` */
    public function lpos(string|int|float $key, string|int|float $element, string|int|float|array ...$more): void
    {
    }

    /** `LPUSH key element [elements...]` */
    public function lpush(string|int|float $key, string|int|float|array $element, string|int|float|array ...$more): void
    {
    }

    /** `LPUSHX key element [elements...]` */
    public function lpushx(string|int|float $key, string|int|float|array $element, string|int|float|array ...$more): void
    {
    }

    /** `LRANGE key start stop` */
    public function lrange(string|int|float $key, string|int|float $start, string|int|float $stop): void
    {
    }

    /** `LREM key count element` */
    public function lrem(string|int|float $key, string|int|float $count, string|int|float $element): void
    {
    }

    /** `LSET key index element` */
    public function lset(string|int|float $key, string|int|float $index, string|int|float $element): void
    {
    }

    /** `LTRIM key start stop` */
    public function ltrim(string|int|float $key, string|int|float $start, string|int|float $stop): void
    {
    }

    /** `RPOP key [count]` */
    public function rpop(string|int|float $key, string|int|float ...$more): void
    {
    }

    /** `RPOPLPUSH source destination` */
    public function rpoplpush(string|int|float $source, string|int|float $destination): void
    {
    }

    /** `RPUSH key element [elements...]` */
    public function rpush(string|int|float $key, string|int|float|array $element, string|int|float|array ...$more): void
    {
    }

    /** `RPUSHX key element [elements...]` */
    public function rpushx(string|int|float $key, string|int|float|array $element, string|int|float|array ...$more): void
    {
    }

    /** `HDEL key field [fields...]` */
    public function hdel(string|int|float $key, string|int|float|array $field, string|int|float|array ...$more): void
    {
    }

    /** `HEXISTS key field` */
    public function hexists(string|int|float $key, string|int|float $field): void
    {
    }

    /** `HGET key field` */
    public function hget(string|int|float $key, string|int|float $field): void
    {
    }

    /** `HGETALL key` */
    public function hgetall(string|int|float $key): void
    {
    }

    /** `HINCRBY key field increment` */
    public function hincrby(string|int|float $key, string|int|float $field, string|int|float $increment): void
    {
    }

    /** `HINCRBYFLOAT key field increment` */
    public function hincrbyfloat(string|int|float $key, string|int|float $field, string|int|float $increment): void
    {
    }

    /** `HKEYS key` */
    public function hkeys(string|int|float $key): void
    {
    }

    /** `HLEN key` */
    public function hlen(string|int|float $key): void
    {
    }

    /** `HMGET key field [fields...]` */
    public function hmget(string|int|float $key, string|int|float|array $field, string|int|float|array ...$more): void
    {
    }

    /** `HMSET key field value [pairs...]` */
    public function hmset(string|int|float $key, string|int|float|array ...$more): void
    {
    }

    /** `HRANDFIELD key [count] [options...]` */
    public function hrandfield(string|int|float $key, string|int|float|array ...$more): void
    {
    }

    /** `HSCAN key cursor [options...]` */
    public function hscan(string|int|float $key, string|int|float $cursor, string|int|float|array ...$more): void
    {
    }

    /** `HSET key field value [pairs...]` */
    public function hset(string|int|float $key, string|int|float|array ...$more): void
    {
    }

    /** `HSETNX key field value` */
    public function hsetnx(string|int|float $key, string|int|float $field, string|int|float $value): void
    {
    }

    /** `HSTRLEN key field` */
    public function hstrlen(string|int|float $key, string|int|float $field): void
    {
    }

    /** `HVALS key` */
    public function hvals(string|int|float $key): void
    {
    }

    /** `SADD key member [members...]` */
    public function sadd(string|int|float $key, string|int|float|array $member, string|int|float|array ...$more): void
    {
    }

    /** `SCARD key` */
    public function scard(string|int|float $key): void
    {
    }

    /** `SDIFF key [keys...]` */
    public function sdiff(string|int|float|array $key, string|int|float|array ...$more): void
    {
    }

    /** `SDIFFSTORE destination key [keys...]` */
    public function sdiffstore(string|int|float $destination, string|int|float|array $key, string|int|float|array ...$more): void
    {
    }

    /** `SINTER key [keys...]` */
    public function sinter(string|int|float|array $key, string|int|float|array ...$more): void
    {
    }

    /** `SINTERCARD key_count key [options...]` */
    public function sintercard(string|int|float $key_count, string|int|float|array $key, string|int|float|array ...$more): void
    {
    }

    /** `SINTERSTORE destination key [keys...]` */
    public function sinterstore(string|int|float $destination, string|int|float|array $key, string|int|float|array ...$more): void
    {
    }

    /** `SISMEMBER key member` */
    public function sismember(string|int|float $key, string|int|float $member): void
    {
    }

    /** `SMEMBERS key` */
    public function smembers(string|int|float $key): void
    {
    }

    /** `SMISMEMBER key member [members...]` */
    public function smismember(string|int|float $key, string|int|float|array $member, string|int|float|array ...$more): void
    {
    }

    /** `SMOVE source destination member` */
    public function smove(string|int|float $source, string|int|float $destination, string|int|float $member): void
    {
    }

    /** `SPOP key [count]` */
    public function spop(string|int|float $key, string|int|float ...$more): void
    {
    }

    /** `SRANDMEMBER key [count]` */
    public function srandmember(string|int|float $key, string|int|float ...$more): void
    {
    }

    /** `SREM key member [members...]` */
    public function srem(string|int|float $key, string|int|float|array $member, string|int|float|array ...$more): void
    {
    }

    /** `SSCAN key cursor [options...]` */
    public function sscan(string|int|float $key, string|int|float $cursor, string|int|float|array ...$more): void
    {
    }

    /** `SUNION key [keys...]` */
    public function sunion(string|int|float|array $key, string|int|float|array ...$more): void
    {
    }

    /** `SUNIONSTORE destination key [keys...]` */
    public function sunionstore(string|int|float $destination, string|int|float|array $key, string|int|float|array ...$more): void
    {
    }

    /** `BZMPOP timeout key_count key [options...]` */
    public function bzmpop(string|int|float $timeout, string|int|float $key_count, string|int|float|array $key, string|int|float|array ...$more): void
    {
    }

    /** `BZPOPMAX key [keys_and_timeout...]` */
    public function bzpopmax(string|int|float|array $key, string|int|float|array ...$more): void
    {
    }

    /** `BZPOPMIN key [keys_and_timeout...]` */
    public function bzpopmin(string|int|float|array $key, string|int|float|array ...$more): void
    {
    }

    /** `ZADD key score member [more...]` */
    public function zadd(string|int|float $key, string|int|float|array ...$more): void
    {
    }

    /** `ZCARD key` */
    public function zcard(string|int|float $key): void
    {
    }

    /** `ZCOUNT key min max` */
    public function zcount(string|int|float $key, string|int|float $min, string|int|float $max): void
    {
    }

    /** `ZDIFF key_count key [options...]` */
    public function zdiff(string|int|float $key_count, string|int|float|array $key, string|int|float|array ...$more): void
    {
    }

    /** `ZDIFFSTORE destination key_count key [keys...]` */
    public function zdiffstore(string|int|float $destination, string|int|float $key_count, string|int|float|array $key, string|int|float|array ...$more): void
    {
    }

    /** `ZINCRBY key increment member` */
    public function zincrby(string|int|float $key, string|int|float $increment, string|int|float $member): void
    {
    }

    /** `ZINTER key_count key [options...]` */
    public function zinter(string|int|float $key_count, string|int|float|array $key, string|int|float|array ...$more): void
    {
    }

    /** `ZINTERCARD key_count key [options...]` */
    public function zintercard(string|int|float $key_count, string|int|float|array $key, string|int|float|array ...$more): void
    {
    }

    /** `ZINTERSTORE destination key_count key [options...]` */
    public function zinterstore(string|int|float $destination, string|int|float $key_count, string|int|float|array $key, string|int|float|array ...$more): void
    {
    }

    /** `ZLEXCOUNT key min max` */
    public function zlexcount(string|int|float $key, string|int|float $min, string|int|float $max): void
    {
    }

    /** `ZMPOP key_count key [options...]` */
    public function zmpop(string|int|float $key_count, string|int|float|array $key, string|int|float|array ...$more): void
    {
    }

    /** `ZMSCORE key member [members...]` */
    public function zmscore(string|int|float $key, string|int|float|array $member, string|int|float|array ...$more): void
    {
    }

    /** `ZPOPMAX key [count]` */
    public function zpopmax(string|int|float $key, string|int|float ...$more): void
    {
    }

    /** `ZPOPMIN key [count]` */
    public function zpopmin(string|int|float $key, string|int|float ...$more): void
    {
    }

    /** `ZRANDMEMBER key [count] [options...]` */
    public function zrandmember(string|int|float $key, string|int|float|array ...$more): void
    {
    }

    /** `ZRANGE key start stop [options...]` */
    public function zrange(string|int|float $key, string|int|float $start, string|int|float $stop, string|int|float|array ...$more): void
    {
    }

    /** `ZRANGEBYLEX key min max [options...]` */
    public function zrangebylex(string|int|float $key, string|int|float $min, string|int|float $max, string|int|float|array ...$more): void
    {
    }

    /** `ZRANGEBYSCORE key min max [options...]` */
    public function zrangebyscore(string|int|float $key, string|int|float $min, string|int|float $max, string|int|float|array ...$more): void
    {
    }

    /** `ZRANGESTORE destination source start stop [options...]` */
    public function zrangestore(string|int|float $destination, string|int|float $source, string|int|float $start, string|int|float $stop, string|int|float|array ...$more): void
    {
    }

    /** `ZRANK key member` */
    public function zrank(string|int|float $key, string|int|float $member): void
    {
    }

    /** `ZREM key member [members...]` */
    public function zrem(string|int|float $key, string|int|float|array $member, string|int|float|array ...$more): void
    {
    }

    /** `ZREMRANGEBYLEX key min max` */
    public function zremrangebylex(string|int|float $key, string|int|float $min, string|int|float $max): void
    {
    }

    /** `ZREMRANGEBYRANK key start stop` */
    public function zremrangebyrank(string|int|float $key, string|int|float $start, string|int|float $stop): void
    {
    }

    /** `ZREMRANGEBYSCORE key min max` */
    public function zremrangebyscore(string|int|float $key, string|int|float $min, string|int|float $max): void
    {
    }

    /** `ZREVRANGE key start stop [options...]` */
    public function zrevrange(string|int|float $key, string|int|float $start, string|int|float $stop, string|int|float|array ...$more): void
    {
    }

    /** `ZREVRANGEBYLEX key max min [options...]` */
    public function zrevrangebylex(string|int|float $key, string|int|float $max, string|int|float $min, string|int|float|array ...$more): void
    {
    }

    /** `ZREVRANGEBYSCORE key max min [options...]` */
    public function zrevrangebyscore(string|int|float $key, string|int|float $max, string|int|float $min, string|int|float|array ...$more): void
    {
    }

    /** `ZREVRANK key member` */
    public function zrevrank(string|int|float $key, string|int|float $member): void
    {
    }

    /** `ZSCAN key cursor [options...]` */
    public function zscan(string|int|float $key, string|int|float $cursor, string|int|float|array ...$more): void
    {
    }

    /** `ZSCORE key member` */
    public function zscore(string|int|float $key, string|int|float $member): void
    {
    }

    /** `ZUNION key_count key [options...]` */
    public function zunion(string|int|float $key_count, string|int|float|array $key, string|int|float|array ...$more): void
    {
    }

    /** `ZUNIONSTORE destination key_count key [options...]` */
    public function zunionstore(string|int|float $destination, string|int|float $key_count, string|int|float|array $key, string|int|float|array ...$more): void
    {
    }

    /** `PFADD key [elements...]` */
    public function pfadd(string|int|float $key, string|int|float|array ...$more): void
    {
    }

    /** `PFCOUNT key [keys...]` */
    public function pfcount(string|int|float|array $key, string|int|float|array ...$more): void
    {
    }

    /** `PFMERGE destination [sources...]` */
    public function pfmerge(string|int|float $destination, string|int|float|array ...$more): void
    {
    }

    /** `DBSIZE` */
    public function dbsize(): void
    {
    }

    /** `ECHO message` */
    public function echo(string|int|float $message): void
    {
    }

    /** `FLUSHALL [mode]` */
    public function flushall(string|int|float ...$more): void
    {
    }

    /** `FLUSHDB [mode]` */
    public function flushdb(string|int|float ...$more): void
    {
    }

    /** `INFO [sections...]` */
    public function info(string|int|float|array ...$more): void
    {
    }

    /** `PING [message]` */
    public function ping(string|int|float ...$more): void
    {
    }

    /** `TIME` */
    public function time(): void
    {
    }

    // end Transaction
}

/** What Redis keeps for one client, so `MULTI`, `EXEC` and `WATCH` work on it. `Larder\Predis\Connection` uses one. */
final class Connection
{
    private function __construct()
    {
    }

    /**
     * Runs a command, and returns the raw reply.
     *
     * @param array<mixed> $arguments Each is cast to a string.
     * @param callable(string): mixed $status Makes the value for a reply such as `OK`.
     * @param callable(string): mixed $error Makes the value for one of Redis's errors.
     */
    public function send(string $command, array $arguments, callable $status, callable $error): mixed
    {
    }
}

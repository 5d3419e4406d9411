<?php

declare(strict_types=1);

namespace Larder\Survey\Data;

/** The structures, and the commands of commands.txt on them. */
final class Commands
{
    /** @return iterable<list<string|int>> the commands that give each structure that many members */
    public static function fill(int $count): iterable
    {
        yield ['FLUSHDB'];
        foreach (array_chunk(range(0, $count - 1), 99) as $numbers) {
            $members = array_map(self::member(...), $numbers);
            $pairs = static fn (array $left, array $right): array => array_merge(...array_map(null, $left, $right));
            $thirds = array_column(array_chunk($members, 3), 0);

            yield ['MSET', ...$pairs($members, array_fill(0, count($members), 'livrée'))];
            yield ['APPEND', 'bits', str_repeat('a', count($members))];
            yield ['HSET', 'hash', ...$pairs($members, $numbers)];
            yield ['RPUSH', 'list', ...$members];
            yield ['SADD', 'set', ...$members];
            yield ['SADD', 'thirds', ...$thirds];
            yield ['ZADD', 'board', ...$pairs($numbers, $members)];
            yield ['PFADD', 'visitors', ...$members];
            yield ['PFADD', 'others', ...$thirds];
        }
        yield ['COPY', 'hash', 'twin'];
    }

    /** @return iterable<list<string|int>> name, the digest of Redis's reply, command, and what undoes it */
    public static function answered(int $count): iterable
    {
        $redis = self::connect();
        array_map(static fn (array $words) => $redis->rawCommand(...$words), Files::read("fill-$count"));
        $word = static fn (array $match): string => match ($match[1]) {
            'all' => (string) $count,
            'middle' => (string) intdiv($count, 2),
            'half' => self::member(intdiv($count, 2)),
            'last' => self::member($count - 1),
            default => self::member((int) $match[1]),
        };
        foreach (array_slice((array) file(__DIR__ . '/commands.txt', FILE_IGNORE_NEW_LINES), 1) as $line) {
            [$name, $command, $undo] = explode(' | ', preg_replace_callback('/@(\w+)/', $word, $line)) + [2 => '-'];
            $reply = $redis->rawCommand(...explode(' ', $command));
            if ($undo !== '-') {
                $redis->rawCommand(...explode(' ', $undo));
            }
            if ($redis->getLastError() !== null) {
                throw new \LogicException("$name: {$redis->getLastError()}");
            }

            yield [$name, self::digest($reply), $command, $undo];
        }
    }

    /** The sum of each word's CRC, so that neither a set's order nor a client's types count. `OK` counts as true. */
    public static function digest(mixed $reply): int
    {
        if (!is_array($reply)) {
            return crc32($reply === 'OK' ? '1' : (string) (is_bool($reply) ? (int) $reply : $reply));
        }
        $words = array_is_list($reply) ? $reply : [...array_keys($reply), ...array_values($reply)];

        return array_sum(array_map(self::digest(...), $words));
    }

    public static function connect(): \Redis
    {
        $redis = new \Redis();
        $redis->connect((string) getenv('REDIS_SOCKET'));

        return $redis;
    }

    private static function member(int $number): string
    {
        return "kundenkonto:zürich:$number";
    }
}

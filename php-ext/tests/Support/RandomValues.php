<?php

declare(strict_types=1);

namespace Larder\Tests\Support;

use Larder\Tests\Fixtures\Account;
use Larder\Tests\Fixtures\Packed;
use Larder\Tests\Fixtures\Sleeper;
use Larder\Tests\Fixtures\Suit;

/** Any value that serialize() takes. Most have no hooks or references, which is what Larder encodes itself. */
final class RandomValues
{
    private const KEYS = ['id', 'name', 'a', '', '0', '12', '-3', '012', '1.5', "\0x", "\xff", 'é', 7, -1, 1 << 40];
    private const FLOATS = [0.0, -0.0, 1.0, 0.1, INF, -INF, NAN, PHP_FLOAT_MAX, PHP_FLOAT_MIN, 1e100, 4.9e-324];
    private const LENGTHS = [0, 1, 2, 7, 8, 15, 16, 31, 32, 33, 63, 64, 127, 128, 255, 256, 2047, 2048, 2049, 70_000];

    private readonly bool $objects;
    private readonly bool $sharing;
    private readonly bool $hooks;
    private array $seenObjects = [];
    private array $referents = [];

    public function __construct(int $seed)
    {
        mt_srand($seed);
        $this->objects = mt_rand(0, 1) === 0;
        $this->sharing = mt_rand(0, 3) === 0;
        $this->hooks = mt_rand(0, 3) === 0;
    }

    public function value(int $depth = 4): mixed
    {
        return match (mt_rand(0, $depth > 0 ? 11 : 4)) {
            0 => self::pick([null, true, false, []]),
            1, 2 => self::pick([1, -1]) * ((1 << mt_rand(0, 62)) + mt_rand(-1, 1)) ?: self::pick([0, PHP_INT_MIN]),
            3 => mt_rand(0, 1) === 0 ? self::pick(self::FLOATS) : mt_rand() / 997,
            4 => self::string(),
            5, 6 => $this->fill(range(0, mt_rand(0, 5)), $depth),
            7, 8 => $this->fill(self::keys(), $depth),
            9 => $this->rows($depth),
            default => $this->objects ? $this->object($depth) : $this->withHoles($depth),
        };
    }

    private static function pick(array $choices): mixed
    {
        return $choices[array_rand($choices)];
    }

    private static function string(): string
    {
        $length = mt_rand(0, 9) === 0 ? self::pick(self::LENGTHS) : mt_rand(0, 12);

        return substr(str_repeat(md5((string) mt_rand(), mt_rand(0, 1) === 0), intdiv($length, 16) + 1), 0, $length);
    }

    private static function keys(): array
    {
        $key = static fn () => mt_rand(0, 4) ? self::pick(self::KEYS) : self::string();

        return array_map($key, range(0, mt_rand(0, 9)));
    }

    private function fill(array $keys, int $depth): array
    {
        $array = [];
        foreach ($keys as $key) {
            if ($this->sharing && mt_rand(0, 5) === 0) {
                $slot = mt_rand(0, 2);
                $this->referents[$slot] ??= $this->value(1);
                $array[$key] = &$this->referents[$slot];
            } elseif (!array_key_exists($key, $array)) {
                $array[$key] = $this->value($depth - 1);
            }
        }

        return $array;
    }

    /** Maps that share their keys, and now and then one that nearly does. */
    private function rows(int $depth): array
    {
        $keys = self::keys();

        return array_map(fn () => $this->fill(match (mt_rand(0, 9)) {
            0 => array_reverse($keys),
            1 => array_slice($keys, 1),
            2 => [...$keys, 'extra'],
            default => $keys,
        }, min($depth - 1, 2)), range(0, mt_rand(1, 6)));
    }

    private function withHoles(int $depth): array
    {
        $array = $this->fill(mt_rand(0, 1) ? range(0, 6) : self::keys(), $depth);
        unset($array[array_rand($array)]);

        return $array;
    }

    private function object(int $depth): object
    {
        if ($this->sharing && $this->seenObjects !== [] && mt_rand(0, 2) === 0) {
            return self::pick($this->seenObjects);
        }
        $next = fn () => $this->value($depth - 1);

        return $this->seenObjects[] = match (mt_rand(0, $this->hooks ? 8 : 4)) {
            0, 1 => (object) $this->fill(array_diff(self::keys(), ["\0x"]), $depth),
            2, 3 => new Account($next(), $next(), $next()),
            4 => self::pick(Suit::cases()),
            5 => new Sleeper($next(), $next()),
            6 => new Packed($next()),
            7 => new \ArrayObject([$next()]),
            8 => new \DateTimeImmutable('@' . mt_rand()),
        };
    }
}

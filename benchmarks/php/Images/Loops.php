<?php

declare(strict_types=1);

namespace Larder\Bench\Images;

/**
 * Each method prepares a value and returns the loop to time.
 *
 * @phpstan-type Loop \Closure(int): void
 * @phpstan-type Rows list<array<string, int|string|bool>>
 */
final class Loops
{
    /** More than a value needs to earn its image. */
    private const WARMING_READS = 20;

    /** @return Loop */
    public static function fetchText(string $text): \Closure
    {
        self::warm($text);
        $length = \strlen($text);

        return static function (int $calls) use ($length): void {
            for ($i = 0; $i < $calls; ++$i) {
                if (\strlen((string) \apcu_fetch('app:key')) !== $length) {
                    self::fail();
                }
            }
        };
    }

    /**
     * @param Rows $rows
     * @return Loop
     */
    public static function walkFetched(array $rows): \Closure
    {
        self::warm($rows);

        return self::walk($rows, static fn (): mixed => \apcu_fetch('app:key'));
    }

    /**
     * @param Rows $rows
     * @return Loop
     */
    public static function walkIncluded(array $rows): \Closure
    {
        $path = (string) tempnam(sys_get_temp_dir(), 'larder-bench');
        register_shutdown_function(static fn (): bool => unlink($path));
        file_put_contents($path, '<?php return ' . var_export($rows, true) . ';');
        if (!opcache_compile_file($path) || !opcache_is_script_cached($path)) {
            throw new \RuntimeException('OPcache did not keep the array.');
        }

        return self::walk($rows, static fn (): mixed => include $path);
    }

    /** @return Loop */
    public static function operate(mixed $original, \Closure $operation): \Closure
    {
        self::warm($original);
        $fetched = [\apcu_fetch('app:key')];
        if ($operation(...$fetched) !== $operation($original)) {
            self::fail();
        }

        return static function (int $calls) use ($fetched, $operation): void {
            for ($i = 0; $i < $calls; ++$i) {
                if (!$operation(...$fetched)) {
                    self::fail();
                }
            }
        };
    }

    /**
     * @param Rows $rows
     * @return Loop
     */
    private static function walk(array $rows, \Closure $read): \Closure
    {
        $expected = self::total($rows);

        return static function (int $calls) use ($read, $expected): void {
            for ($i = 0; $i < $calls; ++$i) {
                // @mago-expect analysis:mixed-argument the total checks it
                if (self::total($read()) !== $expected) {
                    self::fail();
                }
            }
        };
    }

    /** @param Rows $rows */
    private static function total(array $rows): int
    {
        $total = 0;
        foreach ($rows as $row) {
            $total += (int) $row['rate'] + \strlen((string) $row['title']);
        }

        return $total;
    }

    private static function warm(mixed $value): void
    {
        \apcu_store('app:key', $value);
        for ($read = 0; $read < self::WARMING_READS; ++$read) {
            if (\apcu_fetch('app:key') !== $value) {
                self::fail();
            }
        }
    }

    private static function fail(): never
    {
        throw new \RuntimeException('The benchmark got a wrong result.');
    }
}

<?php

declare(strict_types=1);

namespace Larder\Bench\Remote;

use Larder\Bench\Output;
use Larder\Bench\Side;

/** One call of Larder's against the same call of a server's own client. */
final class Race
{
    public function __construct(private readonly Output $output, private readonly string $peer)
    {
    }

    /**
     * Each call answers whether its result was right. `$before` runs ahead of every one, untimed.
     *
     * @param \Closure(): bool $ours
     * @param \Closure(): bool $theirs
     * @param (\Closure(): void)|null $before
     */
    public function run(string $name, \Closure $ours, \Closure $theirs, ?\Closure $before = null): void
    {
        if ($this->output->wants($name)) {
            [$larder, $peer] = [self::side('Larder', $ours, $before), self::side($this->peer, $theirs, $before)];
            Side::interleave([$larder, $peer], roundMs: 10);
            $this->output->compare(Fleet::GROUP, $name, $larder, $peer, 1 / 1.2);
        }
    }

    /**
     * @param \Closure(): bool $call
     * @param (\Closure(): void)|null $before
     */
    private static function side(string $label, \Closure $call, ?\Closure $before): Side
    {
        return new Side($label, static function (int $nanoseconds) use ($call, $before): float {
            [$calls, $spent, $end] = [0, 0, (int) hrtime(true) + $nanoseconds];
            do {
                if ($before !== null) {
                    $before();
                }
                $started = (int) hrtime(true);
                if (!$call()) {
                    throw new \RuntimeException('A call gave a wrong result.');
                }
                $now = (int) hrtime(true);
                [$calls, $spent] = [$calls + 1, $spent + $now - $started];
            } while ($now < $end);

            return $calls * 1e9 / $spent;
        });
    }

    /** @return array<string, string> a hundred keys, each with 100 bytes */
    public static function entries(): array
    {
        $keys = array_map(static fn (int $number): string => "product:$number", range(1, 100));

        return array_combine($keys, array_map(static fn (string $key): string => str_pad($key, 100), $keys));
    }
}

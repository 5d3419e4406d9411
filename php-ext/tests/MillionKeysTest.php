<?php

declare(strict_types=1);

namespace Larder\Tests;

use Larder\Tests\Support\TestCase;

final class MillionKeysTest extends TestCase
{
    private const FILL = 'for ($n = 0; $n < 1_000_000; ++$n) { apcu_store("other:$n", $n); }';
    private const FRUGAL = self::SHARED + ['memory_limit' => '16M'];

    public function testReadersNeverMissWhileTheIndexGrows(): void
    {
        $reader = $this->start(<<<'PHP'
            $fixed = array_flip(array_map(fn ($n) => "fixed:$n", range(0, 499)));
            apcu_store($fixed);
            reply('reading');
            for ($wrong = 0; !resumed();) {
                $wrong += apcu_fetch(array_keys($fixed)) !== $fixed;
            }
            return $wrong;
            PHP, self::SHARED);
        $reader->read();
        $this->evaluate(self::FILL, self::SHARED);
        $reader->resume();

        self::assertSame(0, $reader->result());
        self::assertSame(1_000_500, $this->shared()->stats()['entries']);
    }

    public function testIteratingNeedsLittleMemoryAndHoldsUpNoWriter(): void
    {
        $iterator = $this->start(self::FILL . <<<'PHP'
            $sum = $count = 0;
            foreach (new APCUIterator('/^other:/', APC_ITER_VALUE) as $entry) {
                $sum += $entry['value'];
                if (++$count === 1000) {
                    pause();
                }
            }
            return [$count, $sum];
            PHP, self::FRUGAL);
        $iterator->read();
        $this->shared()->setMany(array_flip(array_map(static fn ($n) => "new:$n", range(1, 100_000))));
        $iterator->resume();

        self::assertSame([1_000_000, 499_999_500_000], $iterator->result());
    }

    public function testDeletingByPatternTakesOnlyTheMatchesWhileWritersRun(): void
    {
        $this->evaluate(self::FILL . 'foreach (range(1, 1000) as $n) { apcu_store("pool-a:$n", $n); }', self::SHARED);
        $writer = $this->start(<<<'PHP'
            reply('writing');
            for ($n = $refused = 0; $n < 1000 || !resumed(); ++$n) {
                $refused += !apcu_store('x:pool-a:' . $n % 1000, $n);
            }
            return $refused;
            PHP, self::SHARED);
        $writer->read();
        $growth = $this->evaluate(<<<'PHP'
            $before = memory_get_peak_usage();
            apcu_delete(new APCUIterator('/^pool-a/'));
            return memory_get_peak_usage() - $before;
            PHP, self::FRUGAL);
        $writer->resume();

        self::assertSame(0, $writer->result());
        self::assertLessThan(500_000, $growth);
        self::assertSame([], $this->shared()->keys('pool-a'));
        self::assertSame(1_001_000, $this->shared()->stats()['entries']);
    }
}

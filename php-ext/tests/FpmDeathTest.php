<?php

declare(strict_types=1);

namespace Larder\Tests;

use Larder\Tests\Support\FpmTestCase;
use Larder\Tests\Support\Process;

/** Requests and workers that die leave nothing locked, leased or pinned. */
final class FpmDeathTest extends FpmTestCase
{
    private const TWO_WORKERS = ['doomed' => ['php_admin_value[memory_limit]' => '16M'], 'other' => []];
    private const VERIFY = 'return Larder\Store::default()->verify();';

    public function testRunningOutOfMemoryKillsOnlyThatRequest(): void
    {
        $fpm = $this->fpm(self::TWO_WORKERS, ['larder.size' => '128M', 'memory_limit' => '256M']);
        $fpm->evaluate('other', <<<'PHP'
            apcu_store('string', str_repeat('x', 20 << 20));
            apcu_store('rows', array_map(fn ($n) => ['id' => $n, 'name' => "name $n"], range(1, 50_000)));
            apcu_store('objects', array_map(fn ($n) => (object) ['id' => $n], range(1, 50_000)));
            apcu_store('hooked', array_map(fn ($n) => new ArrayObject([$n]), range(1, 50_000)));
            apcu_store(array_flip(array_map(fn ($n) => "key $n", range(1, 30_000))));
            PHP);
        $deaths = [
            'apcu_fetch("string");',
            'apcu_fetch(["rows"]);',
            'apcu_fetch("objects");',
            'Larder\Store::default()->get("hooked");',
            'apcu_cache_info();',
            'iterator_to_array(new APCUIterator());',
            'apcu_entry("string", fn () => 1);',
            'apcu_entry("lease", fn () => str_repeat("x", 20 << 20));',
            'apcu_entry("outer", fn () => apcu_entry("lease", fn () => apcu_fetch("rows")));',
            'class Greedy { function __serialize() { return [str_repeat("x", 20 << 20)]; } }
                apcu_entry("lease", fn () => [1, new Greedy()]);',
        ];
        foreach ($deaths as $code) {
            self::assertStringContainsString('Allowed memory size', $fpm->begin('doomed', $code)->body(), $code);
            self::assertSame([1, 2, []], $fpm->evaluate('other', <<<'PHP'
                $computed = [apcu_entry('lease', fn () => 1), apcu_entry('outer', fn () => 2)];
                return [...$computed, apcu_delete(['lease', 'outer'])];
                PHP), $code);
            self::assertSame(6, $fpm->evaluate('doomed', 'return apcu_fetch("key 7");'), $code);
        }

        self::assertSame([], $fpm->evaluate('other', self::VERIFY));
        $pinned = $fpm->evaluate('other', 'apcu_clear_cache(); return Larder\Store::default()->stats()["used"];');
        self::assertLessThan(20 << 20, $pinned);
    }

    public function testEndingTheRequestInACallbackEndsTheLease(): void
    {
        $fpm = $this->fpm(self::TWO_WORKERS);
        $endings = [
            'exit("exited");' => 'exited',
            'set_time_limit(1); while (true) {}' => 'Maximum execution time',
            'Fiber::suspend();' => 'reply',
        ];
        foreach ($endings as $ending => $output) {
            $code = "\$GLOBALS['fiber'] = new Fiber(fn () => apcu_entry('k', function () { $ending }));
                \$GLOBALS['fiber']->start();";
            self::assertStringContainsString($output, $fpm->begin('doomed', $code)->body());
            self::assertSame(1, $fpm->evaluate('other', 'return apcu_entry("k", fn () => 1);'));
            $fpm->evaluate('other', 'apcu_delete("k");');
        }
    }

    public function testWorkersKilledWhileWritingHurtNobody(): void
    {
        $fpm = $this->fpm(['doomed' => [], 'other' => []], ['larder.size' => '16M']);
        $fpm->evaluate('other', 'apcu_store("keep", "kept");');
        for ($round = 1; $round <= 15; ++$round) {
            $request = $fpm->begin('doomed', <<<'PHP'
                apcu_entry('lease', function () {
                    apcu_store('worker', getmypid());
                    for ($deadline = time() + 60; time() < $deadline;) {
                        $n = mt_rand(1, 200);
                        apcu_store("key $n", str_repeat(chr($n), $n * $n));
                    }
                });
                PHP);
            Process::waitUntil('the worker writes', static function () use ($fpm, &$worker) {
                return $worker = $fpm->evaluate('other', 'return apcu_fetch("worker");');
            });
            posix_kill($worker, Process::KILL);
            self::assertNull($request->body());

            self::assertSame([$round, 'kept', []], $fpm->evaluate('other', <<<'PHP'
                $broken = array_filter(range(1, 200), function ($n) {
                    $value = str_repeat(chr($n), $n * $n);
                    return !in_array(apcu_fetch("key $n"), [false, $value], true) || !apcu_store("key $n", $value);
                });
                $round = apcu_entry('lease', fn () => apcu_inc('round'));
                apcu_delete(['lease', 'worker']);
                return [$round, apcu_fetch('keep'), $broken];
                PHP));
        }
        self::assertSame([], $fpm->evaluate('other', self::VERIFY));
    }
}

<?php

declare(strict_types=1);

namespace Larder\Tests;

use Larder\Tests\Support\TestCase;

/** Larder compared with the real APCu, and loaded beside it. */
final class RealApcuTest extends TestCase
{
    public function testRandomCallsGiveTheSameResults(): void
    {
        $this->assertSameAsApcu(<<<'PHP'
            mt_srand(1);
            $pick = fn (array $choices) => $choices[array_rand($choices)];
            $key = fn () => 'key ' . mt_rand(0, 9);
            $keys = fn () => mt_rand(0, 3) ? $key() : array_unique([$key(), $key(), $key()]);
            $value = fn () => $pick([0, 1, 2, -7, PHP_INT_MAX, '1', 1.0, null, false, 'text', [1, 'a' => [2]]]);
            $log = [];
            for ($step = 0; $step < 5000; ++$step) {
                [$function, $arguments] = $pick([
                    ['apcu_store', [$key(), $value()]],
                    ['apcu_add', [$key(), $value(), 900]],
                    [$pick(['apcu_store', 'apcu_add']), [[$key() => $value(), $key() => $value()]]],
                    [$pick(['apcu_exists', 'apcu_delete']), [$keys()]],
                    ['apcu_fetch', [$keys(), &$success]],
                    [$pick(['apcu_inc', 'apcu_dec']), [$key(), mt_rand(-1, 2), &$success]],
                    ['apcu_cas', [$key(), mt_rand(0, 2), mt_rand(0, 2)]],
                    ['apcu_entry', [$key(), fn ($key) => "made for $key"]],
                ]);
                $success = null;
                $log[] = $function . serialize([$arguments[0], $function(...$arguments), $success]);
            }
            return $log;
            PHP);
    }

    public function testReportsHaveTheSameFieldsAndTypes(): void
    {
        $this->assertSameAsApcu(<<<'PHP'
            apcu_store('k', 'v', 100);
            $info = apcu_cache_info();
            $reports = [$info, $info['cache_list'][0], apcu_cache_info(true), apcu_key_info('k')];
            array_push($reports, apcu_sma_info(), apcu_sma_info(true), (new APCUIterator())->current());
            return array_map(function ($report) {
                // These differ between versions of APCu.
                unset($report['cleanups'], $report['defragmentations'], $report['expunges']);
                return array_map('get_debug_type', $report);
            }, $reports);
            PHP);
    }

    public function testIteratorsGiveTheSameFieldsAndTotals(): void
    {
        $this->assertSameAsApcu(<<<'PHP'
            foreach (range(0, 249) as $n) {
                apcu_store("key$n", "value$n", 100 + $n);
            }
            $comparable = array_flip(['type', 'key', 'value', 'num_hits', 'deletion_time', 'ttl']);
            $formats = [APC_ITER_NONE, APC_ITER_ALL, APC_ITER_ALL & ~APC_ITER_TTL, ...array_map(
                fn ($bit) => 1 << $bit,
                range(0, 10),
            )];
            $seen = [];
            foreach ($formats as $format) {
                foreach ([null, '/^KEY1\d$/i', ['key7', 'absent']] as $search) {
                    $iterator = new APCUIterator($search, $format, 16);
                    $entries = array_map(
                        fn ($entry) => [array_keys($entry), array_intersect_key($entry, $comparable)],
                        iterator_to_array($iterator),
                    );
                    ksort($entries);
                    $seen[] = [$iterator->getTotalCount(), $iterator->getTotalHits(), $entries];
                }
            }
            return $seen;
            PHP);
    }

    public function testFunctionsAndConstantsAreTheSame(): void
    {
        $this->assertSameAsApcu(<<<'PHP'
            $api = [];
            foreach (preg_grep('/^apcu_/', get_defined_functions()['internal']) as $name) {
                $function = new ReflectionFunction($name);
                $api[$name] = [array_map('strval', $function->getParameters()), (string) $function->getReturnType()];
            }
            foreach (preg_grep('/^APC_/', array_keys(get_defined_constants())) as $name) {
                $api[$name] = constant($name);
            }
            ksort($api);
            return $api;
            PHP);
    }

    public function testBesideApcuItLeavesTheApcuFunctionsAlone(): void
    {
        $apcu = self::needApcu();
        $version = $this->evaluate('return phpversion("apcu");', ['extension' => $apcu]);
        $code = <<<'PHP'
            apcu_store('k', 'in APCu');
            $store = Larder\Store::default();
            $store->add('k', 'in Larder');
            return [phpversion('apcu'), apcu_fetch('k'), $store->get('k')];
            PHP;
        $expected = [$version, 'in APCu', 'in Larder'];

        self::assertSame($expected, $this->evaluate($code, options: ["-dextension=$apcu"]), 'APCu first');
        $larderFirst = ['-dextension=' . getenv('LARDER_SO')];
        $settings = ['extension' => $apcu, 'larder.apcu' => 0];
        self::assertSame($expected, $this->evaluate($code, $settings, options: $larderFirst), 'Larder first');
    }

    public function testItSaysWhyItDoesNotStandIn(): void
    {
        $code = 'ob_start(); (new ReflectionExtension("larder"))->info(); return ob_get_clean();';
        $apcuFirst = ['-dextension=' . self::needApcu()];

        self::assertStringContainsString('APCu is loaded', $this->evaluate($code, options: $apcuFirst));
        self::assertStringContainsString('larder.apcu is off', $this->evaluate($code, ['larder.apcu' => 0]));
    }

    private function assertSameAsApcu(string $code): void
    {
        self::assertSame($this->evaluate($code, ['extension' => self::needApcu()]), $this->evaluate($code));
    }
}

<?php

declare(strict_types=1);

namespace Larder\Tests;

use Larder\SettingException;
use Larder\Store;
use Larder\Tests\Support\TestCase;

final class SettingsTest extends TestCase
{
    private const SIZE = 'return Larder\Store::default()->stats()["size"] >> 20;';

    public function testSize(): void
    {
        self::assertSame(256, $this->evaluate(self::SIZE));
        self::assertSame(48, $this->evaluate(self::SIZE, ['apc.shm_size' => '48M']));
        self::assertSame(16, $this->evaluate(self::SIZE, ['apc.shm_size' => '48M', 'larder.size' => '16M']));
        self::assertSame(8 << 20, Store::temporary(['size' => 8 << 20])->stats()['size']);
    }

    public function testAnExistingStoreKeepsItsSize(): void
    {
        $this->shared(['size' => '16M']);

        self::assertSame(16, $this->evaluate(self::SIZE, self::SHARED + ['larder.size' => '64M']));
    }

    public function testTheCommandLineHasApcuOnlyWhenAskedOrGivenAStore(): void
    {
        $code = 'return [apcu_enabled(), apcu_store("k", 1), (bool) ini_get("apc.enable_cli"),
            Larder\Store::default()->increment("n") > 0];';
        $unset = ['apc.enable_cli' => null];

        self::assertSame([false, false, false, true], $this->evaluate($code, $unset));
        self::assertSame([true, true, true, true], $this->evaluate($code, $unset + self::SHARED));
        self::assertSame([false, false, false, true], $this->evaluate($code, ['apc.enable_cli' => 0] + self::SHARED));
        self::assertSame([false, false, true, true], $this->evaluate($code, ['apc.enabled' => 0]));
    }

    public function testTheApcuFaceCanBeLeftOut(): void
    {
        self::assertSame([false, false, false, false, 1], $this->evaluate(<<<'PHP'
            $apcu = [extension_loaded('apcu'), function_exists('apcu_fetch'), class_exists('APCUIterator')];
            return [...$apcu, defined('APC_ITER_ALL'), Larder\Store::default()->increment('n')];
            PHP, ['larder.apcu' => 0]));
    }

    public function testAStoreIsCreatedOnFirstUseAndForItsOwnerAlone(): void
    {
        $this->evaluate('', self::SHARED);
        $this->evaluate('apcu_store("private", 1);');
        self::assertSame([], $this->stores->files());

        $this->evaluate('umask(0); apcu_store("k", 1);', self::SHARED);
        self::assertSame([0600], array_map(
            fn ($file) => fileperms("{$this->stores->path}/$file") & 0777,
            $this->stores->files(),
        ));
    }

    public function testReleasesDoNotSeeEachOthersEntries(): void
    {
        $blue = $this->shared(['release' => 'v1']);
        $blue->setMany(['k' => 'blue', '2k' => 'blue']);

        self::assertSame([false, ['k'], 1], $this->evaluate(<<<'PHP'
            $before = apcu_fetch('k');
            apcu_store('k', 'green');
            $seen = [array_keys(iterator_to_array(new APCUIterator())), count(apcu_cache_info()['cache_list'])];
            apcu_clear_cache();
            return [$before, ...$seen];
            PHP, self::SHARED + ['larder.release' => 'v12']));
        self::assertSame('blue', $blue->get('k'));
        self::assertSame([], $this->shared()->keys());
    }

    public function testABadOptionIsAnErrorThatNamesIt(): void
    {
        $bad = ['sise' => '1G', 'size' => 'large', 'timeout' => 'soon', 'wait' => '-1s', 'group' => 'no-such-group'];
        foreach ($bad as $name => $value) {
            self::assertThrows(SettingException::class, $name, fn () => $this->shared([$name => $value]));
        }
        foreach (['../escape', "nul\0"] as $name) {
            $open = fn () => Store::open($name, ['directory' => $this->stores->path]);
            self::assertThrows(SettingException::class, 'store', $open);
        }
        self::assertThrows(\ValueError::class, 'empty', static fn () => Store::open(''));
        $missing = "{$this->stores->path}/missing";
        self::assertThrows(\Larder\Exception::class, $missing, fn () => $this->shared(['directory' => $missing]));
        self::assertSame([], $this->stores->files());
    }

    public function testABadIniSettingIsAnErrorThatNamesItAndNeverAMiss(): void
    {
        foreach (['size' => 'large', 'timeout' => 'soon', 'sise' => '1G'] as $name => $value) {
            $process = $this->start('return thrown(fn () => apcu_fetch("k"));', ["larder.$name" => $value]);
            self::assertMatchesRegularExpression("/^Larder.SettingException: .*$name/", $process->read());
        }
    }

    public function testPhpinfoShowsTheStoreAndItsSettings(): void
    {
        $code = 'ob_start(); (new ReflectionExtension("larder"))->info(); return ob_get_clean();';
        $info = $this->evaluate($code, self::SHARED + ['larder.release' => 'r77']);

        self::assertStringContainsString(phpversion('larder'), $info);
        self::assertStringContainsString('larder.store => shared', $info);
        self::assertStringContainsString('larder.release => r77', $info);
    }
}

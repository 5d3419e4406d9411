<?php

declare(strict_types=1);

namespace Larder\Tests;

use Larder\Tests\Support\FpmTestCase;

/** Who sees whose keys under PHP-FPM. */
final class FpmSharingTest extends FpmTestCase
{
    private const ALICE = ['user' => 'www-data', 'group' => 'users'];
    private const BOB = ['user' => 'daemon', 'group' => 'users'];
    private const WRITE = 'return apcu_store("k", ["literal" => [1, 2.5, "three"]]);';
    private const READ = 'return apcu_fetch("k");';
    private const VALUE = ['literal' => [1, 2.5, 'three']];

    public function testWorkersShareThePrivateStoreAndItOutlivesThem(): void
    {
        $fpm = $this->fpm(['a' => ['pm.max_requests' => 1], 'b' => ['pm.max_requests' => 1]]);
        self::assertTrue($fpm->evaluate('a', self::WRITE));

        self::assertSame(self::VALUE, $fpm->evaluate('a', self::READ));
        self::assertSame(self::VALUE, $fpm->evaluate('b', self::READ));
        self::assertSame([], $this->stores->files());
    }

    public function testARestartEmptiesAPrivateStoreButNotANamedOne(): void
    {
        $pools = ['private' => [], 'named' => ['php_admin_value[larder.store]' => 'shop']];
        $fpm = $this->fpm($pools);
        $fpm->evaluate('private', self::WRITE);
        self::assertFalse($fpm->evaluate('named', self::READ));
        $fpm->evaluate('named', self::WRITE);

        $fpm = $this->fpm($pools);
        self::assertFalse($fpm->evaluate('private', self::READ));
        self::assertSame(self::VALUE, $fpm->evaluate('named', self::READ));
    }

    public function testPoolsOfDifferentUsersAreIsolated(): void
    {
        self::needRoot('to run pools as different users');
        $fpm = $this->fpm(['alice' => self::ALICE, 'bob' => self::BOB]);
        $fpm->evaluate('alice', self::WRITE);

        self::assertFalse($fpm->evaluate('bob', self::READ));
        self::assertSame([], $fpm->evaluate('bob', 'return iterator_to_array(new APCUIterator());'));
        $fpm->evaluate('bob', 'apcu_store("k", "bob\'s"); apcu_clear_cache();');
        self::assertSame(self::VALUE, $fpm->evaluate('alice', self::READ));
    }

    public function testAWorkerKeepsNoOtherUsersStoreOpen(): void
    {
        self::needRoot('to run pools as different users');
        $inspectable = ['process.dumpable' => 'yes'];
        $fpm = $this->fpm(['alice' => self::ALICE + $inspectable, 'bob' => self::BOB + $inspectable]);
        $openStores = <<<'PHP'
            exec('find /proc/' . getmypid() . '/fd -lname "/memfd:larder*" -exec stat -L -c %i {} +', $inodes);
            return $inodes;
            PHP;
        $alices = $fpm->evaluate('alice', 'apcu_store("k", 1);' . $openStores);

        self::assertNotEmpty($alices);
        self::assertSame([], array_intersect($alices, $fpm->evaluate('bob', $openStores)));
    }

    public function testAnotherUsersNamedStoreIsAnErrorThatNamesBoth(): void
    {
        self::needRoot('to run pools as different users');
        $fpm = $this->fpm(['alice' => self::ALICE, 'bob' => self::BOB], self::SHARED);
        $fpm->evaluate('alice', self::WRITE);
        $error = $fpm->evaluate('bob', 'return thrown(fn () => apcu_fetch("k"));');

        foreach (['Larder\AccessException', 'www-data', 'daemon', 'group'] as $part) {
            self::assertStringContainsString($part, $error);
        }
        self::assertCount(1, $this->stores->files());
    }

    public function testDifferentUsersShareANamedStoreThroughItsGroup(): void
    {
        self::needRoot('to run pools as different users');
        $pools = ['alice' => self::ALICE, 'bob' => self::BOB, 'outsider' => ['user' => 'nobody', 'group' => 'nogroup']];
        $fpm = $this->fpm($pools, self::SHARED + ['larder.group' => 'users']);
        $fpm->evaluate('alice', self::WRITE);

        self::assertSame(self::VALUE, $fpm->evaluate('bob', self::READ));
        $fpm->evaluate('bob', 'apcu_store("k", "from bob");');
        self::assertSame('from bob', $fpm->evaluate('alice', self::READ));
        $error = $fpm->evaluate('outsider', 'return thrown(fn () => apcu_fetch("k"));');
        self::assertStringStartsWith('Larder\AccessException', $error);
    }

    public function testPoolsOfDifferentReleasesAreIsolated(): void
    {
        $release = static fn ($id) => ['php_admin_value[larder.release]' => $id];
        foreach ([[], self::SHARED] as $settings) {
            $fpm = $this->fpm(['old' => $release('r1'), 'new' => $release('r2'), 'twin' => $release('r1')], $settings);
            $fpm->evaluate('old', self::WRITE);

            self::assertFalse($fpm->evaluate('new', self::READ));
            $fpm->evaluate('new', 'apcu_clear_cache();');
            self::assertSame(self::VALUE, $fpm->evaluate('twin', self::READ));
        }
    }
}

<?php

declare(strict_types=1);

namespace Larder\Tests;

use Larder\Tests\Support\Images;
use Larder\Tests\Support\Process;
use Larder\Tests\Support\TestCase;

/** An image lasts for as long as PHP can reach it, and no longer. */
final class ImageLifetimeTest extends TestCase
{
    private const SETTINGS = self::SHARED + Images::STRICT;

    public function testItSurvivesWhateverAnotherProcessDoesToItsKey(): void
    {
        $reader = $this->child(<<<'PHP'
            $list = Larder\Store::default()->createList('list', rows(500));
            $held = [image('key', rows(500)), image('text', str_repeat('é', 50_000)), imageFrom($list->toArray(...))];
            pause();
            return [$held === [rows(500), str_repeat('é', 50_000), rows(500)], apcu_fetch('key')];
            PHP);
        $reader->read();
        $this->child('Larder\Store::default()->list("list")->drop(); ravage("key");')->result();
        $reader->resume();
        self::assertSame([true, false], $reader->result());
    }

    public function testItSurvivesItsStore(): void
    {
        self::assertTrue($this->child(<<<'PHP'
            $store = Larder\Store::temporary();
            $store->set('key', rows(500));
            $rows = imageFrom(fn () => $store->get('key'));
            unset($store);
            return $rows === rows(500);
            PHP)->result());
    }

    public function testOneRequestKeepsOnlyAFewTemporaryStoresOpen(): void
    {
        self::assertSame(8, $this->child(<<<'PHP'
            for ($made = $images = 0; $made < 20; ++$made) {
                $store = Larder\Store::temporary();
                $store->set('key', rows(300));
                $images += (int) (thrown(fn () => imageFrom(fn () => $store->get('key'))) === 'nothing was thrown');
            }
            return $images;
            PHP)->result());
    }

    public function testItSurvivesInAForkedChildAfterItsParentExits(): void
    {
        if (!function_exists('pcntl_fork')) {
            self::markTestSkipped('This PHP was built without pcntl.');
        }
        $parent = $this->child(<<<'PHP'
            $rows = image('key', rows(500));
            if (pcntl_fork() > 0) {
                exit;
            }
            pause();
            return [$rows === rows(500), image('key', rows(600)) === rows(600)];
            PHP);
        $parent->read();
        self::assertSame(0, $parent->wait());
        $this->child('ravage("key");')->result();
        $parent->resume();
        self::assertSame([true, true], $parent->read());
    }

    public function testStrictModeCatchesAWriteAndTheDefaultAbsorbsIt(): void
    {
        $code = Images::code(<<<'PHP'
            image('key', rows(500));
            preg_match('~^[23]\w{11}-\w+ (\S+)~m', file_get_contents('/proc/self/maps'), $mapping);
            return $mapping[1];
            PHP);
        self::assertSame('r--p', $this->evaluate($code, Images::STRICT));
        self::assertSame('rw-p', $this->evaluate($code));
    }

    public function testAKilledProcessLeavesNoPins(): void
    {
        $holder = $this->child(<<<'PHP'
            for ($held = []; count($held) < 3;) {
                $held[] = image('key', random_bytes(600_000));
            }
            apcu_clear_cache();
            pause();
            PHP);
        $holder->read();
        $used = 'return [Larder\Store::default()->verify(), Larder\Store::default()->stats()["used"]];';
        [, $whilePinned] = $this->child($used)->result();
        $holder->kill();
        [$problems, $afterwards] = $this->child($used)->result();
        self::assertSame([], $problems);
        self::assertGreaterThan(1_800_000, $whilePinned - $afterwards);
    }

    public function testAWorkerThatNeverEndsItsRequestStaysWithinItsBudget(): void
    {
        $rounds = (int) (getenv('IMAGE_ROUNDS') ?: 300);
        $worker = $this->child("\$rounds = $rounds;" . <<<'PHP'
            $value = [...str_split(random_bytes(1_000_000), 10_000), 'round' => 0];
            for ($images = 0; ++$value['round'] <= $rounds;) {
                apcu_store('key', $value) || throw new LogicException('A write failed.');
                // Enough reads to earn an image while there is room for one, and now and then afterwards.
                for ($reads = $value['round'] < 200 || $value['round'] % 1000 === 0 ? 10 : 0; $reads > 0; --$reads) {
                    $isImage = isFree(fn () => apcu_fetch('key'));
                }
                $images += (int) ($isImage ?? false);
                unset($isImage);
                apcu_fetch('key')['round'] === $value['round'] || throw new LogicException('A stale read.');
            }
            pause($images);
            PHP, ['larder.size' => '64M']);
        while (!$worker->hasReplied()) {
            usleep(10_000);
        }
        // An eighth of the store holds eight of them.
        self::assertSame(8, $worker->read());
        $writer = $this->child('ravage("other"); return apcu_store("large", random_bytes(20 << 20));');
        self::assertTrue($writer->result());
    }

    public function testTwoVersionsOfPhpShareOneStore(): void
    {
        [$php, $extension] = [getenv('OTHER_PHP'), getenv('OTHER_LARDER_SO')];
        if (!$php || !is_file((string) $extension)) {
            self::markTestSkipped('Needs another version of PHP, in OTHER_PHP and OTHER_LARDER_SO.');
        }
        $ours = $this->child('$rows = image("key", rows(500)); pause([PHP_MINOR_VERSION, PHP_ZTS]); '
            . 'return [$rows === rows(500), image("key") === rows(500, "Theirs")];');
        $ourVersion = $ours->read();
        $theirs = new Process([
            $php,
            '-n',
            ...Process::options($this->settings(['extension' => $extension] + self::SETTINGS)),
            '-r',
            Support\Snippet::program(Images::code(<<<'PHP'
                $seen = [isFree(fn () => apcu_fetch('key')), image('key') === rows(500)];
                $seen[] = image('key', rows(500, 'Theirs')) === rows(500, 'Theirs');
                return [[PHP_MINOR_VERSION, PHP_ZTS], $seen];
                PHP)),
        ]);
        [$theirVersion, $seen] = $theirs->result();
        if ($ourVersion === $theirVersion) {
            self::markTestSkipped('OTHER_PHP is the same version.');
        }
        self::assertSame([false, true, true], $seen);
        $ours->resume();
        self::assertSame([true, true], $ours->result());
    }

    private function child(string $code, array $settings = []): Process
    {
        return $this->start(Images::code($code), $settings + self::SETTINGS);
    }
}

<?php

declare(strict_types=1);

namespace Larder\Dashboard\Tests;

use Larder\Store;
use Larder\Tests\Support\Browser;
use Larder\Tests\Support\Folder;
use Larder\Tests\Support\Process;
use PHPUnit\Framework\TestCase;

/** `larder dashboard` in Chromium, on a store that this process uses. */
final class DashboardTest extends TestCase
{
    private const MARKUP = '<img id=injected src=x>';

    private static Browser $browser;
    private Folder $folder;
    private Store $store;
    private Process $dashboard;

    public static function setUpBeforeClass(): void
    {
        self::$browser = new Browser();
    }

    public static function tearDownAfterClass(): void
    {
        self::$browser->close();
    }

    protected function setUp(): void
    {
        $this->folder = new Folder('/dev/shm');
        $this->store = Store::open('shop', ['directory' => $this->folder->path, 'size' => '4M']);
    }

    protected function tearDown(): void
    {
        $this->dashboard->kill();
        $this->folder->remove();
    }

    public function testChartsMemoryAndProcessesFollowTheStore(): void
    {
        $this->store->set('page:0', 'x');
        $this->open();
        self::await('#prefixes td:first-child', ['page:']);
        self::assertSame(['shop'], self::$browser->texts('#name'));
        self::assertSame([(string) getmypid()], self::$browser->texts('#processes td:first-child'));
        self::assertStringNotContainsString('NaN', self::$browser->texts('main')[0]);

        $number = 0;
        Process::waitUntil('every chart shows the load', function () use (&$number): bool {
            for ($step = 0; $step < 100; $step++) {
                $this->store->set('page:' . ++$number, str_repeat('x', 10_000));
                $this->store->getMany(["page:$number", "page:$number.missing"]);
            }
            [$hitRate, $operations, $evictions] = self::$browser->texts('output');

            return abs((float) $hitRate - 50) < 5 && (int) $operations > 0 && (int) $evictions > 0;
        });
        self::assertMatchesRegularExpression(
            '/^(M[\d. ]+h0(L[\d. ]+)*)+$/',
            self::$browser->evaluate('document.querySelector("#operations path").getAttribute("d")'),
        );

        $this->dashboard->kill();
        self::await('#trouble', ['`larder dashboard` does not answer; is it still running?']);
    }

    public function testKeysAndValuesStayTextAndCanBeDeletedOnlyOnRequest(): void
    {
        $this->store->setMany([self::MARKUP => '</pre>' . self::MARKUP, "binary\xFF" => ['a' => [1, 2.5]]]);
        $this->open();
        self::await('#keys td button', [self::MARKUP, "$'binary\\xff'"]);
        self::$browser->press('#keys td button');
        self::await('#value pre', ['</pre>' . self::MARKUP]);
        self::assertSame([], self::$browser->texts('#injected'));
        self::assertTrue(self::$browser->evaluate('document.querySelector("#delete").hidden'));

        $this->dashboard->kill();
        $this->open('--writable');
        self::await('#keys [role=status]', ['2 keys']);
        self::$browser->type('#keys input', "binary\u{E007}");
        self::await('#keys [role=status]', ['1 key']);
        self::$browser->press('#keys td button');
        self::await('#value pre', ['{"a":[1,2.5]}']);
        self::$browser->press('#delete');
        self::await('#keys [role=status]', ['0 keys']);
        self::assertSame([self::MARKUP], [...$this->store->keys()]);
    }

    public function testAListIsFilteredSortedAndPaged(): void
    {
        $row = static fn (int $id): array => ['id' => $id, 'long' => PHP_INT_MAX - $id, self::MARKUP => self::MARKUP];
        $this->store->createList(self::MARKUP, array_map($row, range(1, 100)));
        $this->open();
        self::await('#query [role=status]', ['1 to 20 of 100']);

        self::$browser->type('#query textarea', "id > 10\nid <= 31");
        self::$browser->type('#query input', "id:desc\u{E007}");
        self::await('#query [role=status]', ['1 to 20 of 21']);
        self::$browser->press('#query .next');
        self::await('#query td', ['11', (string) (PHP_INT_MAX - 11), self::MARKUP]);
        self::assertSame([], self::$browser->texts('#injected'));

        self::$browser->type('#query textarea', "\nid resembles 3");
        self::$browser->press('#query form button');
        Process::waitUntil('there is an error', static fn () => self::$browser->texts('#query .error'));
        self::assertStringContainsString('resembles', self::$browser->texts('#query .error')[0]);
    }

    public function testWithoutTheTokenThePageShowsOnlyWhatIsMissing(): void
    {
        $this->store->set('secret', 'x');
        self::$browser->open(strtok($this->open(), '#'));
        self::await('#keys .error', ['open the whole address that `larder dashboard` printed, token included']);
        self::assertStringNotContainsString('secret', self::$browser->texts('main')[0]);
    }

    private function open(string ...$options): string
    {
        $store = ['--store=shop', "--directory={$this->folder->path}"];
        $this->dashboard = new Process([getenv('LARDER'), 'dashboard', '--json', '--port=0', ...$store, ...$options]);
        $url = json_decode($this->dashboard->readLine())->url;
        self::$browser->open($url);

        return $url;
    }

    private static function await(string $selector, array $texts): void
    {
        try {
            Process::waitUntil("$selector is right", static fn () => self::$browser->texts($selector) === $texts);
        } finally {
            self::assertSame($texts, self::$browser->texts($selector));
        }
    }
}

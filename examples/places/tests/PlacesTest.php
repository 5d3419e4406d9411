<?php

declare(strict_types=1);

namespace Places\Tests;

use Larder\Tests\Support\Browser;
use Larder\Tests\Support\Process;
use PHPUnit\Framework\TestCase;
use Places\Directory;

/** The page as a visitor uses it, checked against the records themselves. */
final class PlacesTest extends TestCase
{
    private static Process $server;
    private static Browser $browser;
    private static string $url;

    public static function setUpBeforeClass(): void
    {
        require_once __DIR__ . '/../Directory.php';
        $options = Process::options(['extension' => getenv('LARDER_SO'), 'display_errors' => 1]);
        self::$server = new Process([PHP_BINARY, '-n', ...$options, '-S', '127.0.0.1:0', '-t', dirname(__DIR__)]);
        Process::waitUntil('the server listens', static function () use (&$match) {
            return preg_match('~http://127.0.0.1:\d+~', self::$server->errors(), $match);
        });
        self::$url = "$match[0]/";
        self::$browser = new Browser();
    }

    public static function tearDownAfterClass(): void
    {
        self::$browser->close();
        self::$server->kill();
    }

    public function testDropdownsFilterAndShowWhatEachChoiceWouldGive(): void
    {
        self::$browser->open(self::$url);
        self::assertFound(50_000);

        self::$browser->click('option[value="Caffè"]');
        self::$browser->click('option[value="L\'Aquila"]');
        self::assertFound(count(self::places(['kind' => 'Caffè', 'city' => "L'Aquila"])));
        $count = count(self::places(['kind' => 'Caffè', 'city' => 'Roma']));
        self::assertSame(["Roma ($count)"], self::$browser->texts('option[value="Roma"]'));
    }

    public function testSearchIgnoresCaseAndAccentsAndCompletesTheLastWord(): void
    {
        self::$browser->open(self::$url);
        self::$browser->enter('[name=q]', 'CAFFE niccolo cefa');

        self::assertFound(count(self::places(['title' => 'Caffè da Niccolò', 'city' => 'Cefalù'])));
        self::assertSame(array_fill(0, 10, 'Caffè da Niccolò'), self::$browser->texts('.place td:first-child'));
    }

    public function testPagingKeepsTheFiltersAndTheOrder(): void
    {
        $reviews = array_column(self::places(['rate' => 5]), 'reviews');
        rsort($reviews);
        self::$browser->open(self::$url . '?rate=5');
        self::$browser->click('[rel=next]');

        $expected = array_map('number_format', array_slice($reviews, 10, 10));
        self::assertSame($expected, self::$browser->texts('.place td:last-child'));

        self::$browser->click('option[value=title]');
        self::assertSame('Bar al Faro', self::$browser->texts('.place td:first-child')[0]);
        self::assertSame([], self::$browser->texts('[rel=prev]'));
    }

    public function testOddInputStaysText(): void
    {
        $markup = '"><i id="injected">';
        self::$browser->open(self::$url . '?' . http_build_query(array_fill_keys(['q', 'city', 'sort'], $markup)));
        self::assertFound(0);
        self::assertSame([], self::$browser->texts('#injected'));
        self::assertSame($markup, self::$browser->evaluate('document.forms[0].q.value'));

        self::$browser->open(self::$url . '?q[]=1&page=99999999999999999999');
        self::assertFound(50_000);
        self::$browser->open(self::$url . '?q=zzz%FF%00');
        self::assertFound(0);
    }

    private static function places(array $fields): array
    {
        $matches = static fn ($place) => array_diff_assoc($fields, $place) === [];

        return array_filter(iterator_to_array(Directory::load()), $matches);
    }

    private static function assertFound(int $count): void
    {
        $page = self::$browser->texts('body')[0];
        self::assertStringStartsWith('Places', $page, 'PHP printed something before the page.');
        self::assertMatchesRegularExpression('/\s' . number_format($count) . ' places found in [\d,]+ µs/', $page);
    }
}

<?php

declare(strict_types=1);

namespace Larder\Library\Tests\Symfony;

use Larder\FullException;
use Larder\Store;
use Larder\Symfony\HttpCacheStore;
use Larder\Tests\Support\Process;
use PHPUnit\Framework\TestCase;
use Symfony\Component\HttpFoundation\Cookie;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpFoundation\Response;
use Symfony\Component\HttpFoundation\StreamedResponse;
use Symfony\Component\HttpKernel\HttpCache\Esi;
use Symfony\Component\HttpKernel\HttpCache\HttpCache;
use Symfony\Component\HttpKernel\HttpKernelInterface;

/** Through Symfony's own reverse proxy, before a backend that numbers its responses. */
final class HttpCacheStoreTest extends TestCase implements HttpKernelInterface
{
    private Store $store;
    private HttpCacheStore $pages;
    private \Closure $backend;
    private int $served = 0;

    protected function setUp(): void
    {
        $this->store = Store::temporary(['size' => '8M']);
        $this->pages = new HttpCacheStore($this->store);
        $this->backend = static fn () => null;
    }

    public function handle(Request $request, int $type = self::MAIN_REQUEST, bool $catch = true): Response
    {
        $response = (new Response((string) ++$this->served))->setSharedMaxAge(3600);
        $other = ($this->backend)($response, $request);

        return $other instanceof Response ? $other : $response;
    }

    public function testEachCombinationOfVaryingHeadersHasItsPage(): void
    {
        $this->backend = static fn ($response) => $response->setVary(['Accept-Language, X-A', 'X-B']);
        $variants = [[], ['X-A' => ''], ['X-A' => '1'], ['X-B' => '1'], ['X-A' => ['1', '2']], ['X-A' => '12']];
        $all = fn () => array_map(fn ($headers) => $this->body('/', $headers + ['X-C' => uniqid()]), $variants);

        self::assertSame(['1', '2', '3', '4', '5', '6'], $all());
        self::assertSame(['1', '2', '3', '4', '5', '6'], $all());
        self::assertTrue($this->pages->purge('https://localhost/'));
        self::assertFalse($this->pages->purge('https://localhost/'));
        self::assertSame(['7', '8', '9', '10', '11', '12'], $all());
    }

    public function testAPageThatStartsToVaryIsNoLongerServedToEverybody(): void
    {
        $this->body('/');
        $this->pages->write($this->request('/', ['X-A' => '1']), new Response('own', 200, ['Vary' => 'X-A']));

        self::assertSame('2', $this->body('/'));
    }

    public function testTagsPurgeTheirPagesAlone(): void
    {
        $this->backend = static fn ($page, $request) => $page->headers->set('Cache-Tags', $request->query->get('t'));
        $all = fn () => array_map($this->body(...), ['/?t=a,b', '/?t=b+c', '/?t=c', '/?t=']);
        $all();
        $this->pages->invalidateTags(['b']);
        (new HttpCacheStore($this->store, 'other'))->clear();

        self::assertSame(['5', '6', '3', '4'], $all());
        self::assertSame(['5', '6', '3', '4'], $all());
    }

    public function testAPurgeWhileThePageIsBeingMadeWins(): void
    {
        $purges = [
            '/tag' => fn () => $this->pages->invalidateTags(['t']),
            '/url' => fn () => $this->pages->purge('http://localhost/url'),
            '/all' => fn () => $this->pages->clear(),
        ];
        foreach ($purges as $path => $purge) {
            $this->backend = static fn ($page) => [$page->headers->set('Cache-Tags', 't'), $purge()];
            $this->body($path);

            self::assertNull($this->pages->lookup($this->request($path)), $path);
        }
    }

    public function testAPostInvalidatesItsUrl(): void
    {
        $this->body('/');
        $this->proxy(Request::create('/', 'POST'));

        self::assertSame('3', $this->body('/'));
    }

    public function testCookiesAreNotStored(): void
    {
        $this->backend = static fn ($response) => $response->headers->setCookie(Cookie::create('secret', 'ann'));
        $first = $this->proxy($this->request('/'));
        $second = $this->proxy($this->request('/'));

        self::assertCount(1, $first->headers->getCookies());
        self::assertSame(['1', []], [$second->getContent(), $second->headers->getCookies()]);
    }

    public function testWhatCannotBeStoredIsStillServed(): void
    {
        $backends = [
            static fn ($response) => $response->setVary('*'),
            static fn ($response) => $response->setContent(str_repeat('x', 10 << 20)),
            static fn () => (new StreamedResponse(static fn () => null))->setSharedMaxAge(60),
        ];
        foreach ($backends as $this->backend) {
            self::assertSame(200, $this->proxy($this->request('/'))->getStatusCode());
            self::assertNull($this->pages->lookup($this->request('/')));
        }
    }

    public function testAStalePageIsRevalidated(): void
    {
        $this->backend = static function ($response, $request) {
            $response->setSharedMaxAge(0)->setEtag('same')->isNotModified($request);
        };

        self::assertSame(['1', '1', '1'], [$this->body('/'), $this->body('/'), $this->body('/')]);
        self::assertSame(3, $this->served);
    }

    public function testEdgeSideIncludesArePurgedApart(): void
    {
        $this->backend = static function ($response, $request) {
            if ($request->getPathInfo() === '/') {
                $response->setContent($response->getContent() . '<?= 0 ?>[<esi:include src="/part" />]');
                $response->headers->set('Surrogate-Control', 'content="ESI/1.0"');
            }
        };

        self::assertSame(['1<?= 0 ?>[2]', '1<?= 0 ?>[2]'], [$this->body('/'), $this->body('/')]);
        $this->pages->purge('http://localhost/part');
        self::assertSame('1<?= 0 ?>[3]', $this->body('/'));
    }

    public function testOneProxyHoldsAUrlsLock(): void
    {
        [$other, $request] = [new HttpCacheStore($this->store), $this->request('/')];

        self::assertFalse($other->isLocked($request));
        self::assertTrue($this->pages->lock($request));
        self::assertSame([true, true], [$other->isLocked($request), $this->pages->isLocked($request)]);
        self::assertSame([false, false], [$other->lock($request), $other->unlock($request)]);
        $this->pages->cleanup();
        self::assertTrue($other->lock($request));
    }

    public function testALockThatTheProxyLeavesBehindEnds(): void
    {
        $request = $this->request('/');
        $worker = new HttpCacheStore($this->store, lockSeconds: 0.02);
        self::assertTrue($worker->lock($request));

        Process::waitUntil('the lock ends', fn () => $this->pages->lock($request));
        $this->pages->unlock($request);
        self::assertFalse($worker->isLocked($request));
    }

    public function testAStoreWithNoRoomForLocksLetsRequestsThrough(): void
    {
        $pages = new HttpCacheStore($store = Store::temporary(['size' => '1M']));
        try {
            for ($number = 0;; ++$number) {
                $store->acquireLock("filler $number", 'token');
            }
        } catch (FullException) {
            $requests = array_map(fn ($number) => $this->request("/$number"), range(1, 500));
        }

        self::assertNotContains(false, array_map($pages->lock(...), $requests));
        self::assertContains(false, array_map($pages->isLocked(...), $requests));
    }

    /** The proxy answers 503 with the stale page's headers when another has kept it locked. */
    public function testOnlyAFreshPageComesWithItsLength(): void
    {
        $this->backend = static fn ($page, $request) => $page->setSharedMaxAge($request->query->getInt('s'))
            ->setEtag('same');
        $length = function (string $url): ?string {
            $this->body($url);

            return $this->pages->lookup($this->request($url))->headers->get('Content-Length');
        };

        self::assertSame(['1', null], [$length('/?s=3600'), $length('/?s=0')]);
    }

    public function testAPageIsStoredUnderTheUrlThatWasLookedUp(): void
    {
        $request = $this->request('/');
        $this->pages->lookup($request);
        $request->server->set('HTTPS', 'on');
        $this->pages->write($request, new Response('page'));

        self::assertSame('page', $this->pages->lookup($this->request('/'))?->getContent());
    }

    private function request(string $url, array $headers = []): Request
    {
        $request = Request::create($url);
        $request->headers->add($headers);

        return $request;
    }

    private function proxy(Request $request): Response
    {
        return (new HttpCache($this, $this->pages, new Esi(), ['debug' => true]))->handle($request, catch: false);
    }

    private function body(string $url, array $headers = []): string
    {
        return $this->proxy($this->request($url, $headers))->getContent();
    }
}

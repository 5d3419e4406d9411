<?php

declare(strict_types=1);

namespace Larder\Symfony;

use Larder\Computation;
use Larder\Exception;
use Larder\FullException;
use Larder\Store;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpFoundation\Response;
use Symfony\Component\HttpKernel\HttpCache\StoreInterface;

/**
 * The store of Symfony's reverse proxy.
 *
 * A URL's key holds its page, or the names of the headers by which it varies. Each variant then has a key of its own,
 * so writers never merge anything. All of them carry the URL's tag.
 *
 * @psalm-type Page = array{status: int, headers: array<string, list<string|null>>, body: string}
 */
final class HttpCacheStore implements StoreInterface
{
    /** How long a purge is remembered, for the responses that were being made when it came. */
    private const PURGE_MEMORY_SECONDS = 600;

    /** The tag of every page, and the start of every other name. */
    private readonly string $name;
    private readonly string $token;

    /** @var array<string, string> */
    private array $locks = [];

    /** @var \WeakMap<Request, string> */
    private \WeakMap $uris;

    /**
     * @param string $version Each one has its own pages. Purges reach all of them.
     * @param string $tagsHeader The response header that lists a page's tags, with commas or spaces between them.
     * @param list<string> $privateHeaders Response headers that are never stored.
     * @param float $lockSeconds Symfony leaves a URL locked if its new response cannot be cached, and a worker that
     *     never ends its request would keep that lock.
     */
    public function __construct(
        private readonly Store $store,
        string $namespace = '',
        private readonly string $version = '',
        private readonly string $tagsHeader = 'Cache-Tags',
        private readonly array $privateHeaders = ['Set-Cookie'],
        private readonly float $lockSeconds = 30,
    ) {
        $this->name = 'http/' . rawurlencode($namespace);
        $this->token = random_bytes(16);
        $this->uris = new \WeakMap();
    }

    public function lookup(Request $request): ?Response
    {
        $key = $this->key($request);
        /** @var Page|string|null $page */
        $page = $this->store->get($key);
        if (\is_string($page)) {
            /** @var Page|null $page */
            $page = $this->store->get(self::variantKey($key, $page, $request));
        }
        if ($page === null) {
            return null;
        }
        $response = new Response($page['body'], $page['status'], $page['headers']);
        if (!$response->isFresh()) {
            // The proxy may put the text of a 503 in place of this body.
            $response->headers->remove('Content-Length');
        }

        return $response;
    }

    public function write(Request $request, Response $response): string
    {
        $key = $this->key($request);
        $body = $response->getContent();
        $vary = self::words($response, 'Vary');
        // A streamed response has no body to keep, and no request matches `Vary: *`.
        if ($body === false || \in_array('*', $vary, true)) {
            return $key;
        }
        if (!$response->headers->has('Transfer-Encoding')) {
            $response->headers->set('Content-Length', (string) \strlen($body));
        }
        $unwanted = array_flip(array_map(strtolower(...), ['Age', ...$this->privateHeaders]));
        $headers = array_diff_key($response->headers->all(), $unwanted);
        $page = ['status' => $response->getStatusCode(), 'headers' => $headers, 'body' => $body];
        $urlTags = [$this->name, $this->urlTag($request)];
        $tags = [...$urlTags, ...array_map($this->tag(...), self::words($response, $this->tagsHeader))];

        $pageKey = $key;
        try {
            if ($vary !== []) {
                $this->store->set($key, implode(',', $vary), tags: $urlTags);
                $pageKey = self::variantKey($key, implode(',', $vary), $request);
            }
            $this->store->compute($pageKey, function (Computation $computation) use ($request, $page, $tags): array {
                // A purge that comes after this check voids the computation.
                $computation->tag(...$tags);
                if ($this->wasPurgedDuring($request, $tags)) {
                    $computation->discard();
                }

                return $page;
            }, force: true);
        } catch (FullException) {
            // A page that is too large is served, and not cached.
        }

        return $key;
    }

    public function invalidate(Request $request): void
    {
        $this->invalidateAll([$this->urlTag($request)]);
    }

    /** Removes every variant of a URL, under both HTTP and HTTPS, and says whether there was any. */
    public function purge(string $url): bool
    {
        $found = false;
        foreach (['http:', 'https:'] as $scheme) {
            $request = Request::create((string) preg_replace('/^https?:/', $scheme, $url));
            $found = $this->store->has($this->key($request)) || $found;
            $this->invalidate($request);
        }

        return $found;
    }

    /**
     * Removes every page whose response named one of these tags, in a time that does not depend on their number.
     *
     * @param list<string> $tags
     */
    public function invalidateTags(array $tags): void
    {
        $this->invalidateAll(array_map($this->tag(...), $tags));
    }

    public function clear(): void
    {
        $this->invalidateAll([$this->name]);
    }

    /** A store that cannot lock, being full or on Memcached, lets every request through to the application. */
    public function lock(Request $request): bool
    {
        $key = $this->key($request);
        try {
            if (!$this->store->acquireLock($key, $this->token, $this->lockSeconds)) {
                return false;
            }
            $this->locks[$key] = $key;
        } catch (Exception) {
            // The proxy does not catch this, and the page would be an error for as long as it is stale.
        }

        return true;
    }

    public function unlock(Request $request): bool
    {
        return $this->release($this->key($request));
    }

    public function isLocked(Request $request): bool
    {
        try {
            $isOurs = $this->store->holdsLock($this->key($request), $this->token);
        } catch (Exception) {
            return false;
        }
        if ($isOurs || !$this->lock($request)) {
            return true;
        }
        $this->unlock($request);

        return false;
    }

    public function cleanup(): void
    {
        array_map($this->release(...), $this->locks);
    }

    private function release(string $key): bool
    {
        unset($this->locks[$key]);
        try {
            return $this->store->releaseLock($key, $this->token);
        } catch (Exception) {
            return false;
        }
    }

    /** @param list<string> $tags */
    private function invalidateAll(array $tags): void
    {
        try {
            $this->store->setMany(array_fill_keys($tags, microtime(true)), self::PURGE_MEMORY_SECONDS);
        } finally {
            $this->store->invalidate(...$tags);
        }
    }

    /**
     * The response may then show what was there before.
     *
     * @param list<string> $tags
     */
    private function wasPurgedDuring(Request $request, array $tags): bool
    {
        /** @var array<string, float> $purges */
        $purges = $this->store->getMany($tags);
        /** @var float $start */
        $start = $request->server->get('REQUEST_TIME_FLOAT', 0.0);

        return $purges !== [] && max($purges) >= $start;
    }

    private function key(Request $request): string
    {
        // The QUERY method asks by its body.
        $body = $request->isMethod('QUERY') ? "\n" . (string) $request->getContent() : '';

        return "$this->name@$this->version:" . hash('sha256', $this->uri($request) . $body);
    }

    private static function variantKey(string $key, string $vary, Request $request): string
    {
        $values = array_map($request->headers->all(...), explode(',', $vary));

        return "$key:" . hash('sha256', serialize([$vary, $values]));
    }

    private function urlTag(Request $request): string
    {
        return "$this->name:" . hash('sha256', $this->uri($request));
    }

    /** As it was first seen: a kernel that boots after the lookup may trust proxies, which changes it. */
    private function uri(Request $request): string
    {
        return $this->uris[$request] ??= $request->getUri();
    }

    private function tag(string $tag): string
    {
        return "$this->name#$tag";
    }

    /** @return list<string> */
    private static function words(Response $response, string $header): array
    {
        /** @var list<string> $lines */
        $lines = $response->headers->all($header);

        return preg_split('/[\s,]+/', implode(',', $lines), -1, \PREG_SPLIT_NO_EMPTY) ?: [];
    }
}

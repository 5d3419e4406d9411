<?php

declare(strict_types=1);

namespace App;

use Doctrine\ORM\EntityManagerInterface;
use Larder\Symfony\HttpCacheStore;
use Symfony\Component\HttpFoundation\JsonResponse;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpFoundation\Response;
use Symfony\Component\HttpKernel\Exception\NotFoundHttpException;
use Symfony\Component\Lock\LockFactory;
use Symfony\Component\RateLimiter\RateLimiterFactory;
use Symfony\Contracts\Cache\ItemInterface;
use Symfony\Contracts\Cache\TagAwareCacheInterface;

final class Shop
{
    public function __construct(
        private readonly EntityManagerInterface $entities,
        private readonly TagAwareCacheInterface $catalogCache,
        private readonly HttpCacheStore $pages,
        private readonly LockFactory $locks,
        private readonly RateLimiterFactory $limiter,
    ) {
    }

    /** One worker computes it, however many ask at once. */
    public function summary(): Response
    {
        return new JsonResponse($this->catalogCache->get('summary', function (ItemInterface $item): array {
            $item->tag('prices');
            $query = $this->entities->createQuery('SELECT SUM(p.price) FROM App\Product p');

            return ['total' => (int) $query->getSingleScalarResult(), 'computed_at' => microtime(true)];
        }));
    }

    /** The reverse proxy keeps one page for each language. */
    public function product(int $id, Request $request): Response
    {
        $product = $this->find($id);
        $label = $request->getPreferredLanguage(['en', 'it']) === 'it' ? 'Prezzo' : 'Price';
        $response = new JsonResponse(['name' => $product->name, $label => $product->price]);
        $response->headers->set('Cache-Tags', "product-$id");

        return $response->setVary('Accept-Language')->setSharedMaxAge(3600);
    }

    public function raisePrice(int $id): Response
    {
        $lock = $this->locks->createLock("product-$id");
        $lock->acquire(blocking: true);
        $price = ++$this->find($id)->price;
        $this->entities->flush();
        $lock->release();

        $this->catalogCache->invalidateTags(['prices']);
        $this->pages->invalidateTags(["product-$id"]);

        return new JsonResponse($price);
    }

    public function search(Request $request): Response
    {
        if (!$this->limiter->create($request->getClientIp())->consume()->isAccepted()) {
            return new JsonResponse('Too many searches. Try again later.', Response::HTTP_TOO_MANY_REQUESTS);
        }
        $query = $this->entities->createQuery('SELECT p.name, p.price FROM App\Product p WHERE p.name LIKE :start');
        $query->setParameter('start', $request->query->getAlnum('q') . '%');

        return new JsonResponse($query->enableResultCache(3600)->getResult());
    }

    /** The session is locked meanwhile, so no request overwrites another's count. */
    public function addToBasket(Request $request): Response
    {
        $session = $request->getSession();
        $session->set('items', $items = (int) $session->get('items', 0) + 1);

        return new JsonResponse($items);
    }

    private function find(int $id): Product
    {
        return $this->entities->find(Product::class, $id) ?? throw new NotFoundHttpException("No product $id.");
    }
}

<?php

declare(strict_types=1);

namespace Larder\Cache;

// Symfony has had this interface since 7.3, and expects it of `cache.app`.
// phpcs:disable PSR1.Files.SideEffects
if (interface_exists('Symfony\Contracts\Cache\NamespacedPoolInterface')) {
    class_alias('Symfony\Contracts\Cache\NamespacedPoolInterface', NamespacedPool::class);
} else {
    /** @internal */
    interface NamespacedPool
    {
    }
}

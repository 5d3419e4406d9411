<?php

declare(strict_types=1);

namespace Larder\Symfony\DependencyInjection;

use Larder\Symfony\LockStore;
use Symfony\Component\DependencyInjection\Argument\ServiceClosureArgument;
use Symfony\Component\DependencyInjection\Compiler\CompilerPassInterface;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\Reference;
use Symfony\Component\Lock\Store\StoreFactory;

/**
 * Puts the Lock store and the HttpCache store where FrameworkBundle has no option for another.
 *
 * @internal
 */
final class StoresPass implements CompilerPassInterface
{
    public function process(ContainerBuilder $container): void
    {
        foreach ($container->getDefinitions() as $definition) {
            if ($definition->getFactory() !== [StoreFactory::class, 'createStore']) {
                continue;
            }
            $arguments = array_values($definition->getArguments());
            // Since 7.2, Symfony takes a DSN that it does not know for the id of a service.
            if ($arguments[0] instanceof Reference && (string) $arguments[0] === LockStore::DSN) {
                $arguments[0] = LockStore::DSN;
            }
            $definition->setFactory([LockStore::class, 'forDsn'])
                ->setArguments([$arguments[0], new ServiceClosureArgument(new Reference('larder.lock_store'))]);
        }

        if ($container->has('larder.http_cache_store')) {
            $container->getDefinition('larder.http_cache_store')->replaceArgument(1, PoolsPass::seed($container));
            $container->setAlias('http_cache.store', 'larder.http_cache_store');
        }
    }
}

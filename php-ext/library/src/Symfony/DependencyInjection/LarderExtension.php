<?php

declare(strict_types=1);

namespace Larder\Symfony\DependencyInjection;

use Larder\Cache\Pool;
use Larder\Store;
use Larder\Symfony\ApplicationStore;
use Larder\Symfony\Command;
use Larder\Symfony\HttpCacheStore;
use Larder\Symfony\LockStore;
use Larder\Symfony\SessionHandler;
use Symfony\Component\Console\Application;
use Symfony\Component\DependencyInjection\Argument\ServiceClosureArgument;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\ContainerInterface;
use Symfony\Component\DependencyInjection\Extension\Extension;
use Symfony\Component\DependencyInjection\Parameter;
use Symfony\Component\DependencyInjection\Reference;
use Symfony\Component\Lock\PersistingStoreInterface;

/** @internal */
final class LarderExtension extends Extension
{
    /** @param array<array-key, mixed> $configs */
    public function load(array $configs, ContainerBuilder $container): void
    {
        /** @var array{store: string|null, http_cache: array{enabled: bool, tags_header: string}} $config */
        $config = $this->processConfiguration(new Configuration(), $configs);
        $store = new Reference('larder.store');

        $settings = array_intersect_key($config, Configuration::SETTINGS);
        $container->register('larder.application_store', ApplicationStore::class)
            ->setArguments([new Reference('kernel'), $config['store'], $settings]);
        $container->register('larder.store', Store::class)
            ->setFactory([new Reference('larder.application_store'), 'open']);
        $container->setAlias(Store::class, 'larder.store');

        $container->register('cache.adapter.larder', Pool::class)
            ->setAbstract(true)
            ->setArguments([$store, '', 0, ''])
            ->addMethodCall('setLogger', [new Reference('logger', ContainerInterface::IGNORE_ON_INVALID_REFERENCE)])
            ->addTag('cache.pool', ['provider' => 'larder.store', 'clearer' => 'cache.default_clearer'])
            ->addTag('monolog.logger', ['channel' => 'cache']);

        $container->register('larder.session_handler', SessionHandler::class)->setArguments([$store]);

        if (interface_exists(PersistingStoreInterface::class)) {
            $container->register('larder.lock_store', LockStore::class)->setArguments([$store]);
        }

        if ($config['http_cache']['enabled']) {
            // Symfony's own store is in the cache folder, so it too starts empty with each build.
            $version = new Parameter('container.build_id');
            $container->register('larder.http_cache_store', HttpCacheStore::class)
                ->setArguments([$store, '', $version, $config['http_cache']['tags_header']]);
            $container->setAlias(HttpCacheStore::class, 'larder.http_cache_store');
        }

        if (class_exists(Application::class)) {
            self::registerCommands($container);
        }
    }

    /** Their stores are closures, since `list` and `help` construct commands and must not open anything. */
    private static function registerCommands(ContainerBuilder $container): void
    {
        $store = new ServiceClosureArgument(new Reference('larder.store'));
        $commands = [
            Command\StatsCommand::class => [$store, new Reference('larder.application_store')],
            Command\ListIndexCommand::class => [$store],
            Command\ClearCommand::class => [$store],
        ];
        if ($container->has('larder.http_cache_store')) {
            $pages = new ServiceClosureArgument(new Reference('larder.http_cache_store'));
            $commands[Command\PurgeCommand::class] = [$pages];
        }
        foreach ($commands as $class => $arguments) {
            $container->register($class)->setArguments($arguments)->addTag('console.command');
        }
    }
}

<?php

declare(strict_types=1);

namespace Larder\Symfony\DependencyInjection;

use Symfony\Component\Cache\Adapter\TagAwareAdapter;
use Symfony\Component\DependencyInjection\ChildDefinition;
use Symfony\Component\DependencyInjection\Compiler\CompilerPassInterface;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\Definition;
use Symfony\Component\DependencyInjection\Parameter;
use Symfony\Component\DependencyInjection\Reference;

/**
 * Fits the pools that descend from `cache.adapter.larder` to a store that outlives deploys, and has tags.
 *
 * @internal
 */
final class PoolsPass implements CompilerPassInterface
{
    /** Just before Symfony's CachePoolPass, which reads the tags that this one completes. */
    public const PRIORITY = 33;

    private const SYMFONYS_SEED = '_%kernel.project_dir%.%kernel.container_class%';

    /** Symfony's default seed holds the release's folder, so two releases would miss each other's deletes. */
    public static function seed(ContainerBuilder $container): string
    {
        $resolve = static fn (string $text): string => (string) $container->getParameterBag()->resolveValue($text);
        $isChosen = $container->hasParameter('cache.prefix.seed')
            && $resolve('%cache.prefix.seed%') !== $resolve(self::SYMFONYS_SEED);

        return $resolve($isChosen ? '%cache.prefix.seed%' : '%kernel.environment%');
    }

    public function process(ContainerBuilder $container): void
    {
        $pools = [];
        foreach (array_keys($container->findTaggedServiceIds('cache.pool')) as $id) {
            $lineage = self::lineage($container, $id);
            if (isset($lineage['cache.adapter.larder']) && !$lineage[$id]->isAbstract()) {
                $pools[$id] = self::attributes($container, $id, $lineage);
                if (isset($lineage['cache.system'])) {
                    // What is derived from code, such as Doctrine's metadata, must not outlive its build.
                    $lineage[$id]->replaceArgument(3, new Parameter('container.build_id'));
                }
            }
        }
        // Only now, or a pool would seem to have inherited its parent's new namespace.
        foreach ($pools as $id => $attributes) {
            $container->getDefinition($id)->clearTag('cache.pool')->addTag('cache.pool', $attributes);
        }

        foreach ($container->getDefinitions() as $definition) {
            // A decorator may have no tags.
            unset($pools[(string) ($definition->getDecoratedService()[0] ?? '')]);
        }
        foreach ($container->getDefinitions() as $id => $definition) {
            $pool = self::poolWrappedForTags($definition);
            if ($pool !== null && isset($pools[$pool])) {
                self::unwrap($container, $id, $pool);
            }
        }
    }

    /** @return array<string, Definition> The service and its parents, by id. */
    private static function lineage(ContainerBuilder $container, string $id): array
    {
        $lineage = [];
        while (!isset($lineage[$id]) && $container->has($id)) {
            $lineage[$id] = $definition = $container->findDefinition($id);
            $id = $definition instanceof ChildDefinition ? $definition->getParent() : $id;
        }

        return $lineage;
    }

    /**
     * @param array<string, Definition> $lineage
     * @return array<string, mixed> For the pool's `cache.pool` tag.
     */
    private static function attributes(ContainerBuilder $container, string $id, array $lineage): array
    {
        /** @var array<string, array<string, scalar>> $tags */
        $tags = array_map(static fn (Definition $pool): mixed => $pool->getTag('cache.pool')[0] ?? [], $lineage);
        // Without a name of its own, a pool would inherit that of a parent with tags.
        $attributes = $tags[$id] + ['name' => $id];
        if (array_column($tags, 'namespace') === []) {
            $attributes['namespace'] = self::seed($container) . '.' . (string) $attributes['name'];
        }

        return $attributes + (isset($lineage['cache.system']) ? ['clearer' => 'cache.system_clearer'] : []);
    }

    /** A wrapper that keeps its tags in a second pool shares them with others, and so it stays. */
    private static function poolWrappedForTags(Definition $definition): ?string
    {
        $arguments = array_filter($definition->getArguments());
        $isWrapper = $definition->getClass() === TagAwareAdapter::class
            && $definition->getDecoratedService() === null
            && \count($arguments) === 1;

        return $isWrapper && ($arguments[0] ?? null) instanceof Reference ? (string) $arguments[0] : null;
    }

    private static function unwrap(ContainerBuilder $container, string $id, string $pool): void
    {
        $wrapper = $container->getDefinition($id);
        /** @var array<string, mixed> $attributes */
        foreach ($wrapper->getTag('cache.taggable') as $attributes) {
            $container->getDefinition($pool)->addTag('cache.taggable', $attributes);
        }
        $container->setAlias($id, $pool)->setPublic($wrapper->isPublic());
    }
}

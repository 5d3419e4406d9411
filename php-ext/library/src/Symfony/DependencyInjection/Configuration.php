<?php

declare(strict_types=1);

namespace Larder\Symfony\DependencyInjection;

use Symfony\Component\Config\Definition\Builder\ArrayNodeDefinition;
use Symfony\Component\Config\Definition\Builder\TreeBuilder;
use Symfony\Component\Config\Definition\ConfigurationInterface;

/** @internal */
final class Configuration implements ConfigurationInterface
{
    /** The extension checks their values. */
    public const SETTINGS = [
        'size' => 'The upper limit of a new store, such as 1G.',
        'directory' => 'Where the store lives.',
        'group' => 'An OS group that may also use the store.',
        'release' => 'The id of a deploy. Each one has its own cache keys.',
        'timeout' => 'The longest wait for an internal lock.',
        'wait' => 'The longest wait for a session, or for a value that another process is computing.',
        'remote' => 'A Redis, Valkey or Memcached server, to share the store between hosts.',
        'local_ttl' => "How long to keep local copies of Memcached's values.",
    ];

    public function getConfigTreeBuilder(): TreeBuilder
    {
        $tree = new TreeBuilder('larder');
        /** @var ArrayNodeDefinition $root */
        $root = $tree->getRootNode();
        $options = $root->children();
        $options->scalarNode('store')->defaultNull()
            ->info('The name of the store. By default it comes from the kernel, the environment and the folder.');
        foreach (self::SETTINGS as $name => $meaning) {
            $options->scalarNode($name)->info("$meaning By default, larder.$name in php.ini.");
        }
        $options->arrayNode('http_cache')->info("Keeps the pages of Symfony's reverse proxy in the store.")
            ->canBeEnabled()
            ->children()
            ->scalarNode('tags_header')->defaultValue('Cache-Tags')->cannotBeEmpty();

        return $tree;
    }
}

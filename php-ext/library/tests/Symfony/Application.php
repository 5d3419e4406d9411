<?php

declare(strict_types=1);

namespace Larder\Library\Tests\Symfony;

use Larder\Symfony\LarderBundle;
use Psr\Log\NullLogger;
use Symfony\Bundle\FrameworkBundle\Console\Application as Console;
use Symfony\Bundle\FrameworkBundle\FrameworkBundle;
use Symfony\Component\Config\Loader\LoaderInterface;
use Symfony\Component\Console\Tester\ApplicationTester;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\HttpKernel\Kernel;

/** A kernel with both bundles, configured by arrays. */
final class Application extends Kernel
{
    /** @param list<string> $exposed ids of private services, for `service()` */
    public function __construct(
        private readonly string $root,
        private readonly array $framework,
        private readonly array $larder,
        private readonly array $exposed = [],
        string $environment = 'prod',
    ) {
        parent::__construct($environment, debug: isset($framework['profiler']));
    }

    public function getProjectDir(): string
    {
        return $this->root;
    }

    public function registerBundles(): iterable
    {
        return [new FrameworkBundle(), new LarderBundle()];
    }

    public function registerContainerConfiguration(LoaderInterface $loader): void
    {
        $loader->load(function (ContainerBuilder $container): void {
            $container->loadFromExtension('framework', $this->framework + ['secret' => 'test']);
            $container->loadFromExtension('larder', $this->larder);
            $container->register('logger', NullLogger::class);
            // Two builds within a second would otherwise have one id.
            $container->setParameter('build', $this->root);
            foreach (['larder.store', ...$this->exposed] as $id) {
                $container->setAlias("exposed.$id", $id)->setPublic(true);
            }
        });
    }

    public function service(string $id): object
    {
        $this->boot();

        return $this->container->get($this->container->has($id) ? $id : "exposed.$id");
    }

    /** @return array{int, string} the exit status and the output */
    public function console(string $command, array $arguments = []): array
    {
        $console = new Console($this);
        $console->setAutoExit(false);
        $tester = new ApplicationTester($console);

        return [$tester->run(['command' => $command] + $arguments), $tester->getDisplay()];
    }
}

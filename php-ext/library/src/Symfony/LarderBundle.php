<?php

declare(strict_types=1);

namespace Larder\Symfony;

use Larder\Symfony\DependencyInjection\LarderExtension;
use Larder\Symfony\DependencyInjection\PoolsPass;
use Larder\Symfony\DependencyInjection\StoresPass;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\Extension\ExtensionInterface;
use Symfony\Component\HttpKernel\Bundle\Bundle;

final class LarderBundle extends Bundle
{
    public function build(ContainerBuilder $container): void
    {
        $container->addCompilerPass(new PoolsPass(), priority: PoolsPass::PRIORITY);
        $container->addCompilerPass(new StoresPass());
    }

    protected function createContainerExtension(): ExtensionInterface
    {
        return new LarderExtension();
    }
}

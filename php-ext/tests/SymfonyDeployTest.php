<?php

declare(strict_types=1);

namespace Larder\Tests;

use Larder\Tests\Support\TestCase;

final class SymfonyDeployTest extends TestCase
{
    public function testAnObjectWhoseClassIsGoneIsAMiss(): void
    {
        $settings = self::SHARED + ['include_path' => get_include_path(), 'error_reporting' => error_reporting()];
        $pool = 'require "Symfony/Component/Cache/autoload.php";
            $pool = new Symfony\Component\Cache\Adapter\ApcuAdapter("app");';
        $this->evaluate($pool . <<<'PHP'
            class Plain { public $id = 1; }
            class Hooked { function __wakeup() {} }
            $pool->get('plain', fn () => [new Plain()]);
            $pool->get('hooked', fn () => new Hooked());
            $pool->get('other', fn () => 'kept');
            PHP, $settings);

        self::assertSame([[false, false, true], ['Plain', 'Hooked']], $this->evaluate($pool . <<<'PHP'
            $pool->setLogger(new Psr\Log\NullLogger());
            $hits = array_map(fn ($key) => $pool->getItem($key)->isHit(), ['plain', 'hooked', 'other']);

            function missing($class) { $GLOBALS['missing'][] = $class; throw new Exception(); }
            ini_set('unserialize_callback_func', 'missing');
            thrown(fn () => apcu_fetch('app:plain'));
            thrown(fn () => apcu_fetch('app:hooked'));
            return [$hits, $GLOBALS['missing']];
            PHP, $settings));
    }
}

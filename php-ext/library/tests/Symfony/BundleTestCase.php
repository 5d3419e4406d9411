<?php

declare(strict_types=1);

namespace Larder\Library\Tests\Symfony;

use Larder\Tests\Support\Folder;
use Larder\Tests\Support\TestCase;
use Symfony\Component\Filesystem\Filesystem;

abstract class BundleTestCase extends TestCase
{
    protected const ON_LARDER = ['cache' => ['app' => 'cache.adapter.larder']];

    protected string $home;
    private array $handlers;

    protected function setUp(): void
    {
        parent::setUp();
        $this->home = (new Folder())->path;
        $this->handlers = self::handlers();
    }

    protected function tearDown(): void
    {
        // FrameworkBundle installs its own, and never removes them.
        while (self::handlers()[0] !== $this->handlers[0]) {
            restore_exception_handler();
        }
        while (self::handlers()[1] !== $this->handlers[1]) {
            restore_error_handler();
        }
        (new Filesystem())->remove($this->home);
        parent::tearDown();
    }

    protected function application(
        array $framework = self::ON_LARDER,
        array $larder = [],
        array $exposed = [],
        string $folder = 'releases/1',
        string $environment = 'prod',
    ): Application {
        (new Filesystem())->mkdir("$this->home/$folder");
        $larder += ['directory' => $this->stores->path, 'size' => '16M'];
        $framework += ['php_errors' => ['log' => false, 'throw' => false]];

        return new Application("$this->home/$folder", $framework, $larder, $exposed, $environment);
    }

    private static function handlers(): array
    {
        $handlers = [set_exception_handler(null), set_error_handler(null)];
        restore_exception_handler();
        restore_error_handler();

        return $handlers;
    }
}

<?php

declare(strict_types=1);

namespace Larder\Tests\Support;

abstract class FpmTestCase extends TestCase
{
    private ?Fpm $fpm = null;

    protected function tearDown(): void
    {
        $log = $this->fpm?->stop() ?? '';
        $this->fpm = null;
        parent::tearDown();
        self::assertDoesNotMatchRegularExpression('/SIGSEGV|SIGBUS|SIGABRT|panicked|memory leaks/', $log);
    }

    /** Stops the PHP-FPM that was running, if any, and starts another. */
    protected function fpm(array $pools, array $settings = []): Fpm
    {
        if (Fpm::binary() === null) {
            self::markTestSkipped('This PHP was built without PHP-FPM.');
        }
        $settings += ['display_errors' => 1, 'html_errors' => 0, 'apc.enable_cli' => null];
        // As in production, where a script's literals are immutable and live in OPcache's memory.
        if (is_file(PHP_EXTENSION_DIR . '/opcache.so')) {
            $settings += ['zend_extension' => 'opcache', 'opcache.file_update_protection' => 0];
        }
        $this->fpm?->stop();
        $this->fpm = null;

        return $this->fpm = new Fpm($this->settings($settings), $pools);
    }
}

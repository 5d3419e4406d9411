<?php

declare(strict_types=1);

namespace Larder\Symfony;

use Larder\SettingException;
use Larder\Store;
use Symfony\Component\HttpKernel\KernelInterface;

/**
 * Finds the store that an application's web workers, consoles and job runners share. It does so at run time, since a
 * container may be compiled in one folder and run from another.
 *
 * @internal
 */
final class ApplicationStore
{
    public readonly string $name;

    /** @param array<string, string|int|float|null> $options */
    public function __construct(
        private readonly KernelInterface $kernel,
        ?string $name,
        private readonly array $options,
    ) {
        // Composer checked only the command line's PHP, and PHP-FPM has a php.ini of its own.
        if (!\extension_loaded('larder')) {
            throw new \LogicException(
                'Larder is not loaded in this PHP (' . \PHP_SAPI . '); add extension=larder to its php.ini',
            );
        }
        $this->name = $name === null || $name === '' ? $this->defaultName() : $name;
    }

    public function open(): Store
    {
        // Whoever owns var/cache supplies the code that a console runs, so root may trust that user's store too.
        $folder = \dirname($this->kernel->getCacheDir());
        $owner = is_dir($folder) ? (int) fileowner($folder) : 0;

        return Store::openFor($owner, $this->name, $this->options);
    }

    private function defaultName(): string
    {
        if ((string) ($this->options['remote'] ?? \ini_get('larder.remote')) === '') {
            $kernel = $this->kernel;

            return Store::derivedName(get_debug_type($kernel), $kernel->getEnvironment(), $kernel->getProjectDir());
        }

        // A derived name would differ between hosts whose folders do, and they would share nothing.
        return \ini_get('larder.store') ?: throw new SettingException(
            '`remote` needs a store name that all hosts share; set `store` under `larder:`, or larder.store in php.ini',
        );
    }
}

<?php

declare(strict_types=1);

namespace Larder\Library\Tests;

use PHPUnit\Framework\TestCase;

final class PackageTest extends TestCase
{
    public function testThePackageRequiresOnlyExtensionsThatAreLoadedHere(): void
    {
        $manifest = json_decode(file_get_contents(__DIR__ . '/../composer.json'), true, flags: JSON_THROW_ON_ERROR);
        $required = preg_filter('/^ext-/', '', array_keys($manifest['require']));

        self::assertContains('larder', $required);
        self::assertSame([], array_diff($required, get_loaded_extensions()));
    }
}

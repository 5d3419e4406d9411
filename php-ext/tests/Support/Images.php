<?php

declare(strict_types=1);

namespace Larder\Tests\Support;

/** Builds the code of children that use images. */
final class Images
{
    /** A write to an image, or a use of one after its request, ends the process. */
    public const STRICT = ['larder.images' => 'strict', 'larder.size' => '16M'];

    /** The code, after the functions of Fixtures/images/helpers.php. */
    public static function code(string $code): string
    {
        return self::fixture('helpers') . $code;
    }

    public static function fixture(string $name): string
    {
        return substr(file_get_contents(__DIR__ . "/../Fixtures/images/$name.php"), strlen('<?php'));
    }
}

<?php

declare(strict_types=1);

namespace Larder\Tests\Support;

/** PHP code that runs in another process, and the values that it sends back. */
final class Snippet
{
    /** The code becomes a function body, with the helpers of prelude.php. Its result is the last reply. */
    public static function program(string $code): string
    {
        return substr(file_get_contents(__DIR__ . '/prelude.php'), strlen('<?php'))
            . "reply((static function () {\n$code\n})());";
    }

    public static function decode(string $line): mixed
    {
        if (!str_starts_with($line, 'reply ')) {
            throw new \RuntimeException("Expected a reply, but got: $line");
        }

        return unserialize(base64_decode(substr($line, strlen('reply '))));
    }
}

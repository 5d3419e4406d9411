<?php

declare(strict_types=1);

require getenv('ROOT') . '/php-ext/library/tests/autoload.php';

set_error_handler(
    static fn (int $level, string $message) => throw new ErrorException($message),
    E_ALL & ~E_DEPRECATED,
);
require __DIR__ . '/../preludes/names.php';
eval(getenv('BLOCK'));

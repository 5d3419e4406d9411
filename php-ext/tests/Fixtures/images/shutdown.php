<?php

// Leaves an image wherever PHP keeps a value until the request is nearly over. Each place that runs code notes
// whether the image is intact, after the store has been written over.

$names = ['wrapper' => 'imaged', 'filter' => 'imaged.filter', 'constant' => 'IMAGED', 'alias' => 'ImagedAlias'];
$image = image('key', ['rows' => rows(300), 'pattern' => '/imaged(?<name>.)/u', 'path' => '.:/imaged', ...$names]);
$check = static function (string $place) use ($image): bool {
    ravage('key');
    $isIntact = $image['rows'] === rows(300) && image('late', rows(130)) === rows(130);

    return file_put_contents(__DIR__ . '/places', $isIntact ? "$place\n" : "broken $place\n", FILE_APPEND) > 0;
};

$keeper = new class () {
    public static array $image;
    public static Closure $check;
    public mixed $context;

    public function __call(string $name, array $arguments): bool
    {
        return $name === 'stream_close' ? (self::$check)('stream wrapper') : $name === 'stream_open';
    }
};
[$keeper::$image, $keeper::$check] = [$image, $check];
stream_wrapper_register($image['wrapper'], $keeper::class);
stream_filter_register($image['filter'], $image['alias']);
// One counted name in a table makes PHP look at all of them when it destroys the table.
stream_wrapper_register(uniqid('counted'), $keeper::class);
stream_filter_register(uniqid('counted'), $image['alias']);
$GLOBALS['stream'] = fopen("$image[wrapper]://", 'r', context: stream_context_create([$image['wrapper'] => $image]));
stream_context_set_default([$image['wrapper'] => $image]);

$GLOBALS[$image['constant']] = new class ($check) {
    public function __construct(private Closure $check)
    {
    }

    public function __destruct()
    {
        ($this->check)('destructor');
    }
};
$remember = static function (?array $value = null): array {
    static $kept;

    return $kept ??= $value;
};
$remember($image);
register_shutdown_function(static fn () => $check('shutdown function') && $remember() === $image && $check('static'));

$handler = new class ($check) extends SessionHandler {
    public function __construct(private Closure $check)
    {
    }

    public function write(string $id, string $data): bool
    {
        return str_contains($data, serialize(rows(300))) && ($this->check)('session');
    }
};
// With no shutdown function of its own, the session is written while extensions shut down.
session_set_save_handler($handler, false);
session_name($image['wrapper']);
session_start(['save_path' => __DIR__, 'use_cookies' => 0, 'cache_limiter' => '']);
$_SESSION = $image;
ob_start(static fn (string $output): string => $check('output handler') ? $output : '');

call_user_func('define', $image['constant'], $image);
class_alias($keeper::class, $image['alias']);
set_include_path($image['path']);
ini_set('user_agent', $image['path']);
putenv($image['wrapper']);
header($image['alias']);
preg_match($image['pattern'], $image['filter']);
output_add_rewrite_var($image['wrapper'], $image['filter']);
spl_autoload_extensions($image['filter']);
strtok($image['path'], ':');
$_SERVER[$image['wrapper']] = $_GET = $image;
@trigger_error($image['filter']);
@fopen($image['path'], 'r');

<?php

declare(strict_types=1);

namespace Larder\Bench\Images;

use Larder\Tests\Support\FastCgiRequest;
use Larder\Tests\Support\Fpm;

/** A PHP-FPM with OPcache, and with either Larder or APCu. */
final class Server
{
    private const SETTINGS = [
        'zend_extension' => 'opcache',
        'opcache.file_update_protection' => 0,
        'apc.shm_size' => '256M',
        'display_errors' => 1,
    ];

    private readonly Fpm $fpm;

    /** @param array<string, string> $settings */
    public function __construct(public readonly string $label, array $settings, int $workers = 1)
    {
        $this->fpm = new Fpm($settings + self::SETTINGS, ['web' => ['pm.max_children' => $workers]]);
    }

    public function __destruct()
    {
        $this->fpm->stop();
    }

    public function store(mixed $value): void
    {
        $path = $this->fpm->folder->write('value', serialize($value));
        $this->number($this->script("echo (int) apcu_store('key', unserialize(file_get_contents('$path')));"));
    }

    /** @return string the path of a new script */
    public function script(string $code): string
    {
        return $this->fpm->folder->write(md5($code) . '.php', "<?php $code");
    }

    public function begin(string $script): FastCgiRequest
    {
        return $this->fpm->request('web', $script);
    }

    /** What a script prints, which must be a number. */
    public function number(string|FastCgiRequest $script): float
    {
        $body = (is_string($script) ? $this->begin($script) : $script)->body() ?? 'nothing';

        return is_numeric($body) ? (float) $body : throw new \RuntimeException("$this->label answered: $body");
    }
}

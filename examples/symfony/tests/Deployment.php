<?php

declare(strict_types=1);

namespace App\Tests;

use Larder\Tests\Support\Folder;
use Larder\Tests\Support\Fpm;
use Larder\Tests\Support\Process;
use Symfony\Component\Filesystem\Filesystem;

/**
 * A copy of the shop behind nginx and PHP-FPM, with no Larder setting at all.
 * Under root the workers run as nobody and the console as root, as they would in a container.
 */
final class Deployment
{
    private const EXTENSIONS = ['ctype', 'iconv', 'intl', 'mbstring', 'tokenizer', 'pdo', 'pdo_sqlite'];

    private readonly string $home;
    private ?Fpm $fpm = null;
    private ?Process $nginx = null;

    public function __construct()
    {
        $this->home = (new Folder())->path;
        $files = new Filesystem();
        foreach (['bin', 'config', 'public', 'src'] as $folder) {
            $files->mirror(__DIR__ . "/../$folder", "$this->home/$folder");
        }
        $files->copy(__DIR__ . '/../composer.json', "$this->home/composer.json");
        $files->mirror(__DIR__ . '/../../../php-ext/library', "$this->home/vendor/larder");
        $files->dumpFile("$this->home/vendor/autoload.php", sprintf(<<<'PHP'
            <?php
            putenv('PHP_LIBRARIES=%s');
            require __DIR__ . '/larder/tests/autoload.php';
            // Its loader must be registered before the one by which Symfony detects missing classes.
            class_exists(Doctrine\ORM\Events::class);
            spl_autoload_register(function ($class) {
                $file = __DIR__ . '/../src/' . substr($class, strlen('App/')) . '.php';
                str_starts_with($class, 'App\\') && is_file($file) && require $file;
            });
            PHP, getenv('PHP_LIBRARIES')));
        $lines = array_map(static fn ($name) => "extension=$name\n", [...self::EXTENSIONS, getenv('LARDER_SO')]);
        $files->dumpFile("$this->home/cli.ini", implode('', $lines) . "error_reporting=E_ALL & ~E_DEPRECATED\n");
        $files->mkdir("$this->home/var/cache");
    }

    public function start(): void
    {
        $this->giveVarToTheWorkers();
        $this->console('app:setup');
        $this->giveVarToTheWorkers();
        $this->serve();
    }

    /** Starts both servers, or starts them again. */
    public function serve(): void
    {
        $this->stopServers();
        $settings = ['extension' => getenv('LARDER_SO'), 'zend_extension' => 'opcache'];
        $settings += ['opcache.file_update_protection' => 0, 'error_reporting' => E_ALL & ~E_DEPRECATED];
        $this->fpm = new Fpm($settings, ['www' => ['pm.max_children' => 8]], self::EXTENSIONS);
        $server = strtr(file_get_contents(__DIR__ . '/../nginx.conf'), [
            '127.0.0.1:8000' => "unix:$this->home/http.sock",
            '/srv/shop' => $this->home,
            '/run/php/php-fpm.sock' => $this->fpm->socket('www'),
        ]);
        $temporary = implode(' ', array_map(
            fn ($module) => "{$module}_temp_path $this->home/$module;",
            ['client_body', 'fastcgi', 'proxy', 'scgi', 'uwsgi'],
        ));
        file_put_contents("$this->home/nginx.conf", "daemon off; master_process off; pid $this->home/nginx.pid;
            events {} http { access_log off; $temporary $server }");
        $this->nginx = new Process(['/usr/sbin/nginx', '-e', 'stderr', '-c', "$this->home/nginx.conf"]);
        Process::waitUntil('nginx listens', fn () => is_file("$this->home/nginx.pid"));
    }

    public function remove(): void
    {
        $this->stopServers();
        $name = \Larder\Store::derivedName('App\Kernel', 'prod', $this->home);
        (new Filesystem())->remove([$this->home, ...glob("/dev/shm/larder*$name")]);
    }

    public function console(string ...$arguments): string
    {
        $command = [PHP_BINARY, '-n', '-c', "$this->home/cli.ini", "$this->home/bin/console", ...$arguments];
        exec(implode(' ', array_map(escapeshellarg(...), $command)) . ' 2>&1', $output, $status);

        return $status === 0 ? implode("\n", $output) : throw new \RuntimeException(implode("\n", $output));
    }

    /**
     * Sends every request before it reads any response.
     *
     * @return list<object{status: int, head: string, body: mixed}>
     */
    public function send(int $count, string $line, string ...$headers): array
    {
        $sockets = array_map(fn () => stream_socket_client("unix://$this->home/http.sock"), range(1, $count));
        foreach ($sockets as $socket) {
            fwrite($socket, implode("\r\n", ["$line HTTP/1.0", 'Host: shop.test', ...$headers, '', '']));
        }

        return array_map(function ($socket): object {
            [$head, $body] = explode("\r\n\r\n", stream_get_contents($socket), 2);
            $status = (int) explode(' ', $head)[1];
            if ($status >= 500) {
                throw new \RuntimeException("$body {$this->fpm->log()} {$this->nginx->errors()}");
            }

            return (object) ['status' => $status, 'head' => $head, 'body' => json_decode($body, true)];
        }, $sockets);
    }

    private function stopServers(): void
    {
        $this->nginx?->kill(Process::TERMINATE);
        $this->fpm?->stop();
        $this->nginx = $this->fpm = null;
    }

    private function giveVarToTheWorkers(): void
    {
        if (posix_geteuid() === 0) {
            (new Filesystem())->chown("$this->home/var", 'nobody', recursive: true);
        }
    }
}

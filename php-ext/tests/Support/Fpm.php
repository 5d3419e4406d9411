<?php

declare(strict_types=1);

namespace Larder\Tests\Support;

/** A real PHP-FPM, with its configuration, sockets and log in a temporary folder. */
final class Fpm
{
    public readonly Folder $folder;
    private readonly Process $master;

    /**
     * @param array<string, string|int> $settings for php.ini
     * @param array<string, array<string, string|int>> $pools each pool's directives; it has one worker by default
     * @param list<string> $extensions to load besides
     */
    public function __construct(array $settings, array $pools, array $extensions = [])
    {
        $this->folder = new Folder();
        $configuration = "error_log = {$this->folder->path}/log\n";
        foreach ($pools as $pool => $directives) {
            $directives += ['listen' => $this->socket($pool), 'pm' => 'static', 'pm.max_children' => 1];
            $directives += posix_geteuid() === 0 ? ['user' => 'nobody', 'group' => 'nogroup'] : [];
            $configuration .= "[$pool]\ncatch_workers_output = yes\n";
            foreach ($directives as $name => $value) {
                $configuration .= "$name = $value\n";
            }
        }
        $file = $this->folder->write('fpm.conf', $configuration);
        $binary = self::binary() ?? throw new \RuntimeException('This PHP has no PHP-FPM. Install php-fpm.');
        $options = ['-n', '--nodaemonize', '--allow-to-run-as-root', '--fpm-config', $file];
        array_push($options, ...array_map(static fn (string $name): string => "-dextension=$name", $extensions));
        $this->master = new Process([$binary, ...$options, ...Process::options($settings)]);
        try {
            Process::waitUntil('PHP-FPM is ready', fn (): bool => str_contains($this->log(), 'ready to handle'));
        } catch (\RuntimeException $error) {
            $log = $this->stop();
            throw new \RuntimeException("PHP-FPM did not start: $log", previous: $error);
        }
    }

    public static function binary(): ?string
    {
        $path = dirname(PHP_BINARY, 2) . '/sbin/' . str_replace('php', 'php-fpm', basename(PHP_BINARY));

        return is_executable($path) ? $path : null;
    }

    public function request(string $pool, string $script, string $query = ''): FastCgiRequest
    {
        return new FastCgiRequest($this->socket($pool), $script, $query);
    }

    /** Starts a request that runs the code as a Snippet. */
    public function begin(string $pool, string $code): FastCgiRequest
    {
        return $this->request($pool, $this->folder->write(md5($code) . '.php', '<?php ' . Snippet::program($code)));
    }

    public function evaluate(string $pool, string $code): mixed
    {
        return Snippet::decode($this->begin($pool, $code)->body() ?? "the worker's death. {$this->log()}");
    }

    public function log(): string
    {
        $path = "{$this->folder->path}/log";

        return $this->master->errors() . (is_file($path) ? file_get_contents($path) : '');
    }

    /** @return string the log */
    public function stop(): string
    {
        $this->master->kill(Process::TERMINATE);
        $log = $this->log();
        $this->folder->remove();

        return $log;
    }

    public function socket(string $pool): string
    {
        return "{$this->folder->path}/$pool.sock";
    }
}

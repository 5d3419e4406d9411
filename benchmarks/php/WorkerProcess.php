<?php

declare(strict_types=1);

namespace Larder\Bench;

/** A running worker.php. APCu and Larder define the same functions, so each needs a process of its own. */
final class WorkerProcess
{
    public readonly string $apcuVersion;

    /** @var resource */
    private $process;

    /** @var array<int, resource> */
    private array $pipes = [];

    /**
     * @param list<string> $settings as `name=value`
     * @param list<string> $arguments of worker.php
     */
    public function __construct(array $settings, array $arguments, ?string $core)
    {
        $command = [PHP_BINARY, '-n', '-ddisplay_errors=stderr', '-dmemory_limit=1G', '-dapc.enable_cli=1'];
        foreach ($settings as $setting) {
            $command[] = "-d$setting";
        }
        $pinning = $core === null ? [] : ['taskset', '--cpu-list', $core];
        $command = [...$pinning, ...$command, __DIR__ . '/worker.php', ...$arguments];
        $this->process = proc_open($command, [['pipe', 'r'], ['pipe', 'w']], $this->pipes)
            ?: throw new \RuntimeException('Cannot start PHP.');
        $this->apcuVersion = $this->readLine();
    }

    public function __destruct()
    {
        proc_close($this->process);
    }

    public function callsPerSecond(int $durationNs): float
    {
        fwrite($this->pipes[0], "$durationNs\n");

        return (int) $this->readLine();
    }

    private function readLine(): string
    {
        return trim(fgets($this->pipes[1]) ?: throw new \RuntimeException('A worker died; see above.'));
    }
}

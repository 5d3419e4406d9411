<?php

declare(strict_types=1);

namespace Larder\Bench;

/** A running worker.php and its results. APCu and Larder define the same functions, so each has its own. */
final class Side
{
    public readonly string $apcuVersion;

    /** @var list<float> calls a second, for each round */
    public array $rates = [];

    /** @var resource */
    private $process;

    /** @var array<int, resource> */
    private array $pipes = [];

    /**
     * @param list<string> $settings as `name=value`
     * @param list<string> $arguments of worker.php
     */
    public function __construct(public readonly string $label, array $settings, array $arguments)
    {
        $command = [PHP_BINARY, '-n', '-ddisplay_errors=stderr', '-dmemory_limit=1G', '-dapc.enable_cli=1'];
        foreach ($settings as $setting) {
            $command[] = "-d$setting";
        }
        $command = [...$command, __DIR__ . '/worker.php', ...$arguments];
        $this->process = proc_open($command, [['pipe', 'r'], ['pipe', 'w']], $this->pipes)
            ?: throw new \RuntimeException('Cannot start PHP.');
        $this->apcuVersion = $this->readLine();
    }

    public function __destruct()
    {
        proc_close($this->process);
    }

    /** @return float calls a second */
    public function run(int $milliseconds): float
    {
        fwrite($this->pipes[0], $milliseconds * 1_000_000 . "\n");

        return (int) $this->readLine();
    }

    public function medianRate(): float
    {
        return (new \Larder\Report\Samples($this->rates))->median;
    }

    /** @return list<float> */
    public function nanoseconds(): array
    {
        return array_map(static fn (float $rate): float => 1e9 / $rate, $this->rates);
    }

    private function readLine(): string
    {
        return trim(fgets($this->pipes[1]) ?: throw new \RuntimeException("A worker died ($this->label); see above."));
    }
}

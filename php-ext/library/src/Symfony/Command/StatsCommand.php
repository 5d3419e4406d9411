<?php

declare(strict_types=1);

namespace Larder\Symfony\Command;

use Larder\Store;
use Larder\Symfony\ApplicationStore;
use Symfony\Component\Console\Attribute\AsCommand;

/** @internal */
#[AsCommand('larder:stats', "Show the store's name, sizes and counters")]
final class StatsCommand extends ReportCommand
{
    /** @param \Closure(): Store $store */
    public function __construct(private readonly \Closure $store, private readonly ApplicationStore $application)
    {
        parent::__construct();
    }

    /** @return array<string, string|int> */
    protected function report(): array
    {
        return ['store' => $this->application->name] + ($this->store)()->stats();
    }

    protected function table(): array
    {
        $rows = [];
        foreach ($this->report() as $name => $value) {
            $rows[] = [$name, $value];
        }

        return [['name', 'value'], $rows];
    }
}

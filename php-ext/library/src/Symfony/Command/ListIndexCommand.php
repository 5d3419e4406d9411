<?php

declare(strict_types=1);

namespace Larder\Symfony\Command;

use Larder\Store;
use Symfony\Component\Console\Attribute\AsCommand;

/** @internal */
#[AsCommand('larder:list:index', "Show the store's lists of records")]
final class ListIndexCommand extends ReportCommand
{
    /** @param \Closure(): Store $store */
    public function __construct(private readonly \Closure $store)
    {
        parent::__construct();
    }

    /** @return array<array-key, array<string, int|float|string|null>> */
    protected function report(): array
    {
        return ($this->store)()->lists();
    }

    protected function table(): array
    {
        $rows = [];
        foreach ($this->report() as $name => $list) {
            $rows[] = [$name, $list['records'], $list['chunks'], $list['bytes'], $list['id'], $list['ttl']];
        }

        return [['list', 'records', 'chunks', 'bytes', 'id', 'ttl'], $rows];
    }
}

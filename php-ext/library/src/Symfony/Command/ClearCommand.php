<?php

declare(strict_types=1);

namespace Larder\Symfony\Command;

use Larder\Store;
use Symfony\Component\Console\Attribute\AsCommand;
use Symfony\Component\Console\Command\Command;
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Input\InputOption;
use Symfony\Component\Console\Output\OutputInterface;

/** @internal */
#[AsCommand('larder:clear', "Delete every entry of the store's cache; sessions, locks and lists stay")]
final class ClearCommand extends Command
{
    /** @param \Closure(): Store $store */
    public function __construct(private readonly \Closure $store)
    {
        parent::__construct();
    }

    protected function configure(): void
    {
        $mode = InputOption::VALUE_REQUIRED | InputOption::VALUE_IS_ARRAY;
        $this->addOption('list', null, $mode, 'Drop this list, and leave the cache');
    }

    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        $store = ($this->store)();
        /** @var list<string> $names */
        $names = $input->getOption('list');
        if ($names === []) {
            $output->writeln("Entries deleted: {$store->clear()}");

            return self::SUCCESS;
        }
        $dropped = array_filter($names, static fn (string $name): bool => $store->list($name)?->drop() ?? false);
        $output->writeln('Lists dropped: ' . \count($dropped) . ' of ' . \count($names));
        if ($dropped !== $names) {
            $output->writeln('<error>Some of those lists do not exist. larder:list:index shows those that do.</error>');
        }

        return $dropped === $names ? self::SUCCESS : self::FAILURE;
    }
}

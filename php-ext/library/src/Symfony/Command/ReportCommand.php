<?php

declare(strict_types=1);

namespace Larder\Symfony\Command;

use Symfony\Component\Console\Command\Command;
use Symfony\Component\Console\Formatter\OutputFormatter;
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Input\InputOption;
use Symfony\Component\Console\Output\OutputInterface;
use Symfony\Component\Console\Style\SymfonyStyle;

/**
 * A command that prints a table for people, or JSON for scripts.
 *
 * @internal
 */
abstract class ReportCommand extends Command
{
    /** @return array<array-key, mixed> */
    abstract protected function report(): array;

    /** @return array{list<string>, list<list<string|int|float|null>>} The headings and the rows. */
    abstract protected function table(): array;

    protected function configure(): void
    {
        $this->addOption('json', null, InputOption::VALUE_NONE, 'Print JSON');
    }

    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        if ($input->getOption('json') === true) {
            $flags = \JSON_PRETTY_PRINT | \JSON_INVALID_UTF8_SUBSTITUTE | \JSON_THROW_ON_ERROR;
            $output->writeln(json_encode((object) $this->report(), $flags), OutputInterface::OUTPUT_RAW);
        } else {
            [$headings, $rows] = $this->table();
            $rows = array_map(static fn (array $row): array => array_map(self::cell(...), $row), $rows);
            (new SymfonyStyle($input, $output))->table($headings, $rows);
        }

        return self::SUCCESS;
    }

    /** A name may hold anything, and must reach the terminal as text. */
    private static function cell(string|int|float|null $value): string
    {
        $text = (string) $value;
        $isPrintable = preg_match('/^[^\p{Cc}\\\\]*$/uD', $text) === 1;

        return OutputFormatter::escape($isPrintable ? $text : addcslashes($text, "\0..\37\\\177..\377"));
    }
}

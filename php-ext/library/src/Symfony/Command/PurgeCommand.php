<?php

declare(strict_types=1);

namespace Larder\Symfony\Command;

use Larder\Symfony\HttpCacheStore;
use Symfony\Component\Console\Attribute\AsCommand;
use Symfony\Component\Console\Command\Command;
use Symfony\Component\Console\Exception\InvalidArgumentException;
use Symfony\Component\Console\Input\InputArgument;
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Input\InputOption;
use Symfony\Component\Console\Output\OutputInterface;

/** @internal */
#[AsCommand('larder:purge', 'Remove pages from the HTTP cache')]
final class PurgeCommand extends Command
{
    /** @param \Closure(): HttpCacheStore $pages */
    public function __construct(private readonly \Closure $pages)
    {
        parent::__construct();
    }

    protected function configure(): void
    {
        $this->addArgument('url', InputArgument::IS_ARRAY, 'Whole URLs, such as https://example.com/about');
        $this->addOption('tag', null, InputOption::VALUE_REQUIRED | InputOption::VALUE_IS_ARRAY, 'Pages with this tag');
        $this->addOption('all', null, InputOption::VALUE_NONE, 'Every page');
    }

    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        /** @var list<string> $urls */
        $urls = $input->getArgument('url');
        /** @var list<string> $tags */
        $tags = $input->getOption('tag');
        $all = $input->getOption('all') === true;
        if (($urls === [] && $tags === [] && !$all) || preg_grep('~^https?://~', $urls) !== $urls) {
            throw new InvalidArgumentException('Give URLs that start with http:// or https://, or --tag, or --all.');
        }
        $pages = ($this->pages)();
        array_map($pages->purge(...), $urls);
        $pages->invalidateTags($tags);
        if ($all) {
            $pages->clear();
        }
        $output->writeln('Purged.');

        return self::SUCCESS;
    }
}

<?php

declare(strict_types=1);

namespace App;

use Doctrine\ORM\EntityManagerInterface;
use Doctrine\ORM\Tools\SchemaTool;
use Symfony\Component\Console\Attribute\AsCommand;
use Symfony\Component\Console\Command\Command;
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Output\OutputInterface;

#[AsCommand('app:setup', 'Create the database, with a few products')]
final class SetupCommand extends Command
{
    public function __construct(private readonly EntityManagerInterface $entities)
    {
        parent::__construct();
    }

    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        (new SchemaTool($this->entities))->createSchema([$this->entities->getClassMetadata(Product::class)]);
        foreach (['Flour', 'Honey', 'Olives'] as $index => $name) {
            $this->entities->persist(new Product($index + 1, $name, 100));
        }
        $this->entities->flush();

        return self::SUCCESS;
    }
}

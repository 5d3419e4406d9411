<?php

declare(strict_types=1);

namespace Larder\Library\Tests\InMemoryList;

final class Author
{
    public function __construct(private int $number, private string $name)
    {
    }

    public function getId(): int
    {
        return $this->number;
    }
}

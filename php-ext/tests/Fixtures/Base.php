<?php

declare(strict_types=1);

namespace Larder\Tests\Fixtures;

class Base
{
    public function __construct(private mixed $secret = 'default', protected mixed $inherited = null)
    {
    }
}

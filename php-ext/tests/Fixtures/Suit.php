<?php

declare(strict_types=1);

namespace Larder\Tests\Fixtures;

enum Suit: string
{
    case Hearts = 'H';
    case Spades = 'S';
}

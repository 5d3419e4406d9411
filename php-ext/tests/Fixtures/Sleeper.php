<?php

declare(strict_types=1);

namespace Larder\Tests\Fixtures;

final class Sleeper
{
    public int $wakeups = 0;

    public function __construct(public mixed $kept, public mixed $dropped = null)
    {
    }

    public function __sleep(): array
    {
        return ['kept', 'wakeups'];
    }

    public function __wakeup(): void
    {
        ++$this->wakeups;
    }
}

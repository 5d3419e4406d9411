<?php

declare(strict_types=1);

namespace Larder\Tests\Fixtures;

final class Packed
{
    public function __construct(public mixed $content)
    {
    }

    public function __serialize(): array
    {
        return ['wrapped' => $this->content];
    }

    public function __unserialize(array $data): void
    {
        $this->content = $data['wrapped'];
    }
}

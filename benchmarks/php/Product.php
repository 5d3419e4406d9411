<?php

declare(strict_types=1);

namespace Larder\Bench;

/** A plain object: five properties and no serialization hooks. */
final class Product
{
    public function __construct(
        public int $id,
        public string $name,
        public float $price,
        public int $stock,
        public bool $active,
    ) {
    }
}

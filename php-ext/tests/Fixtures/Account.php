<?php

declare(strict_types=1);

namespace Larder\Tests\Fixtures;

/** Every kind of property, including a private one that shadows its parent's. */
final class Account extends Base
{
    public int $neverSet;
    public ?float $balance = 1.0;
    public $untyped = 'default';

    public function __construct(public readonly mixed $id, private mixed $secret, mixed $parentSecret = null)
    {
        parent::__construct($parentSecret, $id);
    }
}

<?php

declare(strict_types=1);

return [
    Symfony\Bundle\FrameworkBundle\FrameworkBundle::class => ['all' => true],
    Larder\Symfony\LarderBundle::class => ['all' => true],
];

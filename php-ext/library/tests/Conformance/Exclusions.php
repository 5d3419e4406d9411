<?php

declare(strict_types=1);

namespace Larder\Library\Tests\Conformance;

/** Skips the inherited tests that exclusions.txt lists for this class. */
trait Exclusions
{
    protected function assertPreConditions(): void
    {
        $method = method_exists($this, 'name') ? $this->name() : $this->getName(false);
        $test = (new \ReflectionClass($this))->getShortName() . "::$method";
        if (preg_match("/^$test +(.+)/m", file_get_contents(__DIR__ . '/exclusions.txt'), $line)) {
            self::markTestSkipped($line[1]);
        }
    }
}

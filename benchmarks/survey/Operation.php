<?php

declare(strict_types=1);

namespace Larder\Survey;

/** One call to time. Each closure is given the number of the turn. */
final class Operation
{
    /**
     * @param mixed $expected the result; or a closure that judges it, given the result and the turn
     * @param \Closure|null $peer the same for the peer, if it has such a call
     * @param \Closure|null $before runs untimed before each call
     * @param \Closure|null $rival makes what a second process runs meanwhile, over and over
     */
    public function __construct(
        public readonly \Closure $call,
        public readonly mixed $expected,
        public readonly ?\Closure $peer = null,
        public readonly ?\Closure $before = null,
        public readonly ?\Closure $rival = null,
    ) {
    }
}

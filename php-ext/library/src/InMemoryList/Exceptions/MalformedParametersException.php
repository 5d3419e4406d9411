<?php

declare(strict_types=1);

namespace Larder\InMemoryList\Exceptions;

/** A parameter of `Client::create()` is unknown. */
final class MalformedParametersException extends \Exception
{
}

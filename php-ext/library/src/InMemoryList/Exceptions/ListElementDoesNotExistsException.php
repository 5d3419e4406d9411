<?php

declare(strict_types=1);

namespace Larder\InMemoryList\Exceptions;

/** The list has no element with that uuid. */
final class ListElementDoesNotExistsException extends \Exception
{
}

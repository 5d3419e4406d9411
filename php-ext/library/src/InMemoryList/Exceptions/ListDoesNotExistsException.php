<?php

declare(strict_types=1);

namespace Larder\InMemoryList\Exceptions;

/** The list has expired, has been deleted or was never created. */
final class ListDoesNotExistsException extends \Exception
{
}

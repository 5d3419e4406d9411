<?php

declare(strict_types=1);

namespace Larder\InMemoryList\Exceptions;

/** An element has nothing under the `element-uuid` key. */
final class NotValidKeyElementInListException extends \Exception
{
}

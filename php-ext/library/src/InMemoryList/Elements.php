<?php

declare(strict_types=1);

namespace Larder\InMemoryList;

use Larder\InMemoryList\Exceptions\NotValidKeyElementInListException;
use Larder\RecordList;

/**
 * How elements are kept in a list: each as `['uuid' => …, 'element' => …]`, since a uuid need not be a field.
 *
 * @internal
 */
final class Elements
{
    public const UUID = 'uuid';
    public const ELEMENT = 'element';

    /** @return array{uuid: string, element: mixed} */
    public static function record(string|int $uuid, mixed $element): array
    {
        return [self::UUID => (string) $uuid, self::ELEMENT => $element];
    }

    /**
     * @param iterable<mixed> $elements
     * @param string|null $uuidKey Without one, the uuids are 0, 1, 2 and so on.
     * @return \Generator<int, array{uuid: string, element: mixed}>
     */
    public static function records(iterable $elements, ?string $uuidKey = null): \Generator
    {
        $position = 0;
        /** @var mixed $element */
        foreach ($elements as $element) {
            yield self::record($uuidKey === null ? $position : self::uuidOf($element, $uuidKey, $position), $element);
            ++$position;
        }
    }

    /** @return array<array-key, mixed> by uuid */
    public static function read(RecordList $list): array
    {
        /** @var list<array{uuid: string, element: mixed}> $records */
        $records = $list->toArray();

        return array_column($records, self::ELEMENT, self::UUID);
    }

    /** Follows a path such as `address.city`, through arrays, getters and public properties. */
    public static function field(mixed $value, string $path): mixed
    {
        foreach (explode('.', $path) as $key) {
            $getter = [$value, 'get' . str_replace([' ', '_'], '', $key)];
            /** @var mixed $value */
            $value = match (true) {
                \is_array($value) => $value[$key] ?? null,
                \is_object($value) => \is_callable($getter) ? $getter() : get_object_vars($value)[$key] ?? null,
                default => null,
            };
        }

        return $value;
    }

    /** A uuid or a list's name, as in-memory-list spells it. */
    public static function normalize(string|int|float|\Stringable $uuid): string
    {
        return strtr((string) $uuid, ' ', '-');
    }

    private static function uuidOf(mixed $element, string $key, int $position): string
    {
        /** @var mixed $uuid */
        $uuid = self::field($element, $key);
        if (\is_string($uuid) || \is_int($uuid) || \is_float($uuid) || $uuid instanceof \Stringable) {
            return self::normalize($uuid);
        }

        throw new NotValidKeyElementInListException(
            "The element at position $position has no string or number under \"$key\"; give it that key or a getter.",
        );
    }
}

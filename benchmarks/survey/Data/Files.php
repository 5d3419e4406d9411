<?php

declare(strict_types=1);

namespace Larder\Survey\Data;

/** The files in SURVEY_DATA. Their cells are separated by tabs, which C reads without a library. */
final class Files
{
    /** Of keys, records or members: small, usual, and ten times that. */
    public const COUNTS = [100, 5000, 50_000];

    /** @param iterable<list<string|int>> $lines */
    public static function write(string $name, iterable $lines): void
    {
        $file = new \SplFileObject(self::path($name), 'w');
        foreach ($lines as $cells) {
            $file->fwrite(implode("\t", $cells) . "\n");
        }
    }

    /** @return list<list<string>> */
    public static function read(string $name): array
    {
        return array_map(static fn (string $line): array => explode("\t", $line), self::lines($name));
    }

    /** @return list<string> */
    public static function lines(string $name): array
    {
        return file(self::path($name), FILE_IGNORE_NEW_LINES) ?: throw new \RuntimeException("There is no $name.");
    }

    public static function path(string $name): string
    {
        return getenv('SURVEY_DATA') . "/$name";
    }

    /** Byte for byte as Larder writes it. */
    public static function json(mixed $value): string
    {
        return json_encode($value, JSON_UNESCAPED_UNICODE | JSON_PRESERVE_ZERO_FRACTION | JSON_THROW_ON_ERROR);
    }

    public static function parse(string $json): mixed
    {
        return json_decode($json, true, flags: JSON_THROW_ON_ERROR);
    }
}

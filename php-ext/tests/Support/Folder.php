<?php

declare(strict_types=1);

namespace Larder\Tests\Support;

/** A temporary folder that every user may write to, as /dev/shm is. */
final class Folder
{
    public readonly string $path;

    public function __construct(string $parent = '/tmp')
    {
        $this->path = "$parent/larder-" . bin2hex(random_bytes(6));
        mkdir($this->path);
        chmod($this->path, 01777);
    }

    /** @return string the new file's path */
    public function write(string $name, string $contents): string
    {
        file_put_contents("$this->path/$name", $contents);
        chmod("$this->path/$name", 0644);

        return "$this->path/$name";
    }

    /** @return list<string> */
    public function files(): array
    {
        return array_values(array_diff(scandir($this->path) ?: [], ['.', '..']));
    }

    public function remove(): void
    {
        foreach ($this->files() as $name) {
            unlink("$this->path/$name");
        }
        rmdir($this->path);
    }
}

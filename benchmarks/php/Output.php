<?php

declare(strict_types=1);

namespace Larder\Bench;

/** The rows that were asked for, as the report reads them. */
final class Output
{
    /** @param list<string> $wanted parts of names; none means every row */
    public function __construct(private readonly array $wanted)
    {
    }

    public function wants(string $name): bool
    {
        return $this->wanted === [] || str_replace($this->wanted, '', $name) !== $name;
    }

    /** @param array<string, mixed> $row */
    public function write(string $group, array $row): void
    {
        echo json_encode(['group' => $group] + $row, JSON_THROW_ON_ERROR), "\n";
    }

    /** Times of Larder and a peer, once they have been interleaved. */
    public function compare(string $group, string $name, Side $larder, Side $peer, ?float $target): void
    {
        $this->write($group, [
            'name' => $name,
            'unit' => 'ns',
            'larder' => $larder->nanoseconds(),
            'peer' => $peer->nanoseconds(),
            'peer_name' => $peer->label,
            'target' => $target,
        ]);
    }
}

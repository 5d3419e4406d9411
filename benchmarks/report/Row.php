<?php

declare(strict_types=1);

namespace Larder\Report;

/**
 * One comparison and its verdict. A ratio above 1 always means that Larder is better.
 *
 * @phpstan-type Line array{
 *     group: string, name: string, unit: string, larder: list<int|float>, peer?: list<int|float>,
 *     peer_name?: string, better?: string, target?: int|float, limit?: int|float, overhead?: int|float,
 *     larder_tail?: array{p999: int|float, calls: int}, peer_tail?: array{p999: int|float, calls: int}
 * }
 */
final class Row implements \JsonSerializable
{
    private function __construct(
        public readonly string $group,
        public readonly string $name,
        public readonly string $unit,
        public readonly bool $higherIsBetter,
        public readonly Samples $larder,
        public readonly ?Samples $peer,
        public readonly ?string $peerName,
        public readonly ?float $target,
        public readonly ?float $limit,
        public readonly ?float $overhead,
        public readonly ?Tail $larderTail,
        public readonly ?Tail $peerTail,
    ) {
    }

    public static function fromJson(string $json): self
    {
        /** @var Line $line */
        $line = json_decode($json, true, flags: JSON_THROW_ON_ERROR);

        return new self(
            $line['group'],
            $line['name'],
            $line['unit'],
            ($line['better'] ?? 'lower') === 'higher',
            new Samples($line['larder']),
            isset($line['peer']) ? new Samples($line['peer']) : null,
            $line['peer_name'] ?? null,
            $line['target'] ?? null,
            $line['limit'] ?? null,
            $line['overhead'] ?? null,
            isset($line['larder_tail']) ? new Tail($line['larder_tail']['p999'], $line['larder_tail']['calls']) : null,
            isset($line['peer_tail']) ? new Tail($line['peer_tail']['p999'], $line['peer_tail']['calls']) : null,
        );
    }

    public function grossRatio(): ?float
    {
        return $this->ratioLess(0.0);
    }

    /** The ratio once the cost of an empty call is taken from both sides. */
    public function netRatio(): ?float
    {
        return $this->overhead === null ? null : $this->ratioLess($this->overhead);
    }

    /** How many times its median Larder's 99.9th percentile is, if enough calls were timed. */
    public function tailRatio(): ?float
    {
        $tail = $this->larderTail;

        return $tail !== null && $tail->isPercentile() ? fdiv($tail->p999, $this->larder->median) : null;
    }

    /** Null for a row that has no target. */
    public function isMet(): ?bool
    {
        if ($this->limit !== null) {
            $median = $this->larder->median;

            return $this->higherIsBetter ? $median >= $this->limit : $median <= $this->limit;
        }

        $ratio = $this->netRatio() ?? $this->grossRatio() ?? 0.0;

        return $this->target === null ? null : $ratio >= $this->target;
    }

    /** @return array<string, mixed> */
    public function jsonSerialize(): array
    {
        return [
            'group' => $this->group,
            'name' => $this->name,
            'unit' => $this->unit,
            'peer_name' => $this->peerName,
            'peer' => $this->peer,
            'larder' => $this->larder,
            'peer_tail' => $this->peerTail,
            'larder_tail' => $this->larderTail,
            'overhead' => $this->overhead,
            'ratio' => $this->grossRatio(),
            'net_ratio' => $this->netRatio(),
            'target' => $this->target,
            'limit' => $this->limit,
            'met' => $this->isMet(),
        ];
    }

    private function ratioLess(float $overhead): ?float
    {
        if ($this->peer === null || min($this->larder->median, $this->peer->median) <= $overhead) {
            return null;
        }

        return $this->higherIsBetter
            ? $this->larder->over($this->peer, $overhead)
            : $this->peer->over($this->larder, $overhead);
    }
}

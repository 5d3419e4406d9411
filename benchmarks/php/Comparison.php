<?php

declare(strict_types=1);

namespace Larder\Bench;

/** Starts the sides of one benchmark, and makes a row of their results. */
final class Comparison
{
    private const ROUND_MS = 8;

    /** With images, a loop over one key would not measure a first fetch. */
    private const SETTINGS = ['apc.shm_size' => '256M', 'larder.images' => 'off'];

    /** Longer, so that the time which a second process needs to wake up does not count for much. */
    private const PARALLEL_ROUND_MS = 50;

    public function __construct(
        private readonly Benchmark $benchmark,
        private readonly string $larderLibrary,
        private readonly string $apcuLibrary,
        private readonly string $storeDirectory,
        private readonly string $core,
    ) {
    }

    /** @return array<string, mixed> a row for the report */
    public function measure(): array
    {
        $parallel = $this->benchmark->processes > 1;
        $larder = $this->larder($this->benchmark->processes);
        $peers = $this->peers();
        $empty = $this->benchmark->net ? $this->start('empty', ["extension=$this->apcuLibrary"], 'empty', 1) : null;
        $sides = array_filter([$larder, ...$peers, $empty]);
        Side::interleave($sides, $parallel ? self::PARALLEL_ROUND_MS : self::ROUND_MS);

        usort($peers, static fn (Side $a, Side $b): int => $b->medianRate() <=> $a->medianRate());
        $peer = $peers[0];

        return array_filter([
            'name' => $this->benchmark->name,
            'unit' => $parallel ? 'ops/s' : 'ns',
            'better' => $parallel ? 'higher' : 'lower',
            'larder' => $parallel ? $larder->rates : $larder->nanoseconds(),
            'peer' => $parallel ? $peer->rates : $peer->nanoseconds(),
            'peer_name' => $peer->label,
            'target' => $this->benchmark->target,
            'overhead' => $empty === null ? null : 1e9 / $empty->medianRate(),
        ]);
    }

    /** @return non-empty-list<Side> */
    private function peers(): array
    {
        return match ($this->benchmark->peer) {
            Peer::OneProcess => [$this->larder(1)],
            Peer::WithoutImages => [$this->other('an ordinary value')],
            Peer::Untagged => [$this->other('Larder, no tags')],
            Peer::OpcacheArray => [$this->other('an OPcache array')],
            Peer::Apcu => [$this->apcu('APCu')],
            Peer::ApcuAtItsBest => [
                $this->apcu('APCu, serializer php', 'apc.serializer=php'),
                $this->apcu('APCu, serializer default', 'apc.serializer=default'),
                $this->apcu('APCu, serializer igbinary', 'extension=igbinary', 'apc.serializer=igbinary'),
            ],
        };
    }

    private function apcu(string $label, string ...$settings): Side
    {
        $settings = ["extension=$this->apcuLibrary", ...array_values($settings)];

        return $this->start($label, $settings, 'peer', $this->benchmark->processes);
    }

    private function other(string $label): Side
    {
        return $this->start($label, ["extension=$this->larderLibrary", 'larder.images=off'], 'peer', 1);
    }

    private function larder(int $processes): Side
    {
        $settings = ["extension=$this->larderLibrary", "larder.directory=$this->storeDirectory"];
        if ($this->benchmark->namedStore) {
            $settings[] = 'larder.store=' . uniqid('bench-');
        }

        return $this->start($processes === 1 ? 'Larder, one process' : 'Larder', $settings, 'larder', $processes);
    }

    /** @param list<string> $settings */
    private function start(string $label, array $settings, string $side, int $processes): Side
    {
        foreach ($this->benchmark->settings + self::SETTINGS as $name => $value) {
            array_unshift($settings, "$name=$value");
        }

        // Cores need not be equally fast, so the sides share one unless the row is about several.
        $core = $this->benchmark->processes === 1 ? $this->core : null;
        $worker = new WorkerProcess($settings, [$this->benchmark->name, $side, (string) $processes], $core);

        return new Side(str_replace('APCu', "APCu $worker->apcuVersion", $label), $worker->callsPerSecond(...));
    }
}

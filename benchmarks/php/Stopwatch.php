<?php

declare(strict_types=1);

namespace Larder\Bench;

/** Times a loop for as long as it is asked to. */
final class Stopwatch
{
    private const BATCH_NS = 500_000;

    /** Calls between two looks at the clock. */
    private int $batch = 1;

    /** @param \Closure(int): void $loop */
    public function __construct(private readonly \Closure $loop)
    {
    }

    /**
     * Answers each line of `$input`, a duration, with the rate of this process and its partners together.
     *
     * @param resource $input
     * @param resource $output
     * @param list<resource> $partners
     */
    public function serve($input, $output, array $partners = []): void
    {
        while (($line = fgets($input)) !== false) {
            foreach ($partners as $partner) {
                fwrite($partner, $line);
            }
            $rate = (int) $this->callsPerSecond((int) $line);
            foreach ($partners as $partner) {
                $rate += (int) (fgets($partner) ?: throw new \RuntimeException('A partner process died.'));
            }
            fwrite($output, "$rate\n");
        }
    }

    /** @return resource the socket on which the new process serves */
    public function fork()
    {
        [$ours, $theirs] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0)
            ?: throw new \RuntimeException('Cannot create a socket pair.');
        if (pcntl_fork() === 0) {
            fclose($ours);
            $this->serve($theirs, $theirs);
            exit;
        }
        fclose($theirs);

        return $ours;
    }

    public function callsPerSecond(int $durationNs): float
    {
        $calls = 0;
        $now = $start = (int) hrtime(true);
        do {
            $before = $now;
            ($this->loop)($this->batch);
            $calls += $this->batch;
            $now = (int) hrtime(true);
            if ($now - $before < self::BATCH_NS) {
                $this->batch *= 2;
            }
        } while ($now - $start < $durationNs);

        return $calls * 1e9 / ($now - $start);
    }
}

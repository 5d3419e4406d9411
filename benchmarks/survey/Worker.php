<?php

declare(strict_types=1);

namespace Larder\Survey;

/** Times operations for Larder or for its peers, as survey.php asks. */
final class Worker
{
    /** @var list<array{string, Operation, \Closure}> */
    private array $rows = [];

    private int $turn = 0;

    public function __construct(public readonly bool $isPeer)
    {
    }

    /**
     * @param string $title with `%s` for each operation's name
     * @param \Closure(): mixed $setUp runs once before each operation
     * @param array<string, Operation> $operations
     */
    public function offer(string $title, string $peer, \Closure $setUp, array $operations): void
    {
        foreach ($operations as $name => $operation) {
            if (!$this->isPeer || $operation->peer !== null) {
                $this->rows[] = [sprintf($title, $name) . "\t$peer", $operation, $setUp];
            }
        }
    }

    /** It writes to STDOUT directly, since PHP starts no session after an `echo`. */
    public function serve(): void
    {
        fwrite(STDOUT, implode("\n", [...array_column($this->rows, 0), "\n"]));
        for ($current = null; $request = fscanf(STDIN, '%d %d %d'); $current = $number) {
            [$number, $durationNs, $mostCalls] = $request;
            [, $operation, $setUp] = $this->rows[$number];
            if ($number !== $current) {
                $setUp();
            }
            $rival = $operation->rival === null ? null : self::startRival($operation->rival, $durationNs);
            $times = $this->time($operation, hrtime(true) + $durationNs, $mostCalls);
            if ($rival !== null && (pcntl_waitpid($rival, $status) < 0 || $status !== 0)) {
                throw new \RuntimeException('The second process failed.');
            }
            fwrite(STDOUT, implode(' ', $times) . "\n");
        }
    }

    /** @return list<int> */
    private function time(Operation $operation, int $deadline, int $mostCalls): array
    {
        [$call, $expected] = [$this->isPeer ? $operation->peer : $operation->call, $operation->expected];
        $times = [];
        do {
            $turn = ++$this->turn;
            $operation->before?->__invoke($turn);
            $start = hrtime(true);
            $result = $call($turn);
            $end = hrtime(true);
            $times[] = $end - $start;
            if ($expected instanceof \Closure ? !$expected($result, $turn) : $result !== $expected) {
                throw new \RuntimeException('A wrong result: ' . substr(var_export($result, true), 0, 300));
            }
            unset($result);
        } while ($end < $deadline && count($times) < $mostCalls);

        return $times;
    }

    /** Returns once the rival runs. It ends by itself, because a kill could leave APCu locked. */
    private static function startRival(\Closure $makeCall, int $durationNs): int
    {
        [$ours, $theirs] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
        $pid = pcntl_fork();
        if ($pid === 0) {
            exec('taskset -pc $SURVEY_RIVAL_CORE $PPID');
            $call = $makeCall();
            fwrite($theirs, '.');
            for ($deadline = hrtime(true) + $durationNs; hrtime(true) < $deadline;) {
                $call();
            }
            exit(0);
        }
        fclose($theirs);
        fread($ours, 1);

        return $pid;
    }
}

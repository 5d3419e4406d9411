<?php

declare(strict_types=1);

namespace Larder\Bench;

/** `session_start()`, a change and `session_write_close()`, against PHP's files handler. */
final class SessionComparison
{
    private const GROUP = 'PHP sessions';

    /** @param array<string, string> $folders where the files handler keeps its files, by label */
    public function __construct(private readonly Output $output, private readonly array $folders)
    {
    }

    public function run(): void
    {
        $login = ['user' => 4711, 'token' => str_repeat('t', 64), 'locale' => 'en', 'roles' => ['ROLE_USER']];
        $this->compare('read and write a 200-byte session', $login, users: 1, step: 1);
        $this->compare('read and write one of 10,000 sessions', $login, users: 10_000, step: 1);
        $cart = $login + ['cart' => str_repeat('c', 5000)];
        $this->compare('read and write a 5 KB session', $cart, users: 100, step: 1);
        $this->compare('read a session and leave it unchanged', $login, users: 100, step: 0);
    }

    /** @param array<string, mixed> $data */
    private function compare(string $name, array $data, int $users, int $step): void
    {
        if (!$this->output->wants($name)) {
            return;
        }
        $larder = self::side('Larder', 'larder', '', $data, $users, $step);
        $peers = [];
        foreach ($this->folders as $label => $folder) {
            $peers[] = self::side($label, 'files', $folder, $data, $users, $step);
        }
        Side::interleave([$larder, ...$peers], roundMs: 10);
        foreach ($peers as $peer) {
            $this->output->compare(self::GROUP, $name, $larder, $peer, 5);
        }
    }

    /** @param array<string, mixed> $data */
    private static function side(string $label, string $handler, string $path, array $data, int $users, int $step): Side
    {
        $choose = static function () use ($handler, $path): void {
            session_module_name($handler);
            session_save_path($path);
        };
        $choose();
        $ids = [];
        for ($user = 0; $user < $users; ++$user) {
            session_id('');
            session_start();
            $_SESSION = $data + ['count' => 0];
            $ids[] = (string) session_id();
            session_write_close();
        }
        $turn = 0;
        $stopwatch = new Stopwatch(static function (int $calls) use ($ids, $users, $step, &$turn): void {
            for ($end = $turn + $calls; $turn < $end; ++$turn) {
                session_id($ids[$turn % $users]);
                session_start();
                $count = intdiv($turn, $users) * $step;
                if ($_SESSION['count'] !== $count) {
                    throw new \RuntimeException('A session lost an update.');
                }
                $_SESSION['count'] = $count + $step;
                session_write_close();
            }
        });

        return new Side($label, static function (int $durationNs) use ($choose, $stopwatch): float {
            $choose();

            return $stopwatch->callsPerSecond($durationNs);
        });
    }
}

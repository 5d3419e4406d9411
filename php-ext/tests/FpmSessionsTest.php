<?php

declare(strict_types=1);

namespace Larder\Tests;

use Larder\Tests\Support\Fpm;
use Larder\Tests\Support\FpmTestCase;
use Larder\Tests\Support\Process;

/** Sessions and locks under PHP-FPM. */
final class FpmSessionsTest extends FpmTestCase
{
    private const SESSIONS = self::SHARED + [
        'larder.size' => '4M',
        'session.save_handler' => 'larder',
        'session.use_strict_mode' => 1,
    ];

    public function testFiftyConcurrentIncrementsLoseNone(): void
    {
        $fpm = $this->fpm(['web' => ['pm.max_children' => 10]], self::SESSIONS);
        $start = self::logIn($fpm);
        $increment = $start . '$seen = $_SESSION["count"] ?? 0; usleep(1000); $_SESSION["count"] = $seen + 1;';
        $script = $fpm->folder->write('increment.php', "<?php $increment echo 'done';");
        $requests = array_map(static fn () => $fpm->request('web', $script), range(1, 50));
        // A worker takes its next request only once the last one's socket is closed.
        while ($request = array_shift($requests)) {
            self::assertSame('done', $request->body());
        }

        self::assertSame(50, $fpm->evaluate('web', $start . 'return $_SESSION["count"];'));
    }

    public function testAKilledWorkerReleasesItsLocks(): void
    {
        $fpm = $this->fpm(['web' => [], 'doomed' => []], self::SESSIONS);
        $start = self::logIn($fpm);
        $doomed = $fpm->begin('doomed', $start . <<<'PHP'
            $_SESSION['user'] = 'never saved';
            Larder\Store::default()->acquireLock('job', 'token');
            apcu_store('worker', getmypid());
            sleep(600);
            PHP);
        Process::waitUntil('the worker has them', static function () use ($fpm, &$worker) {
            return $worker = $fpm->evaluate('web', 'return apcu_fetch("worker");');
        });
        $lock = 'Larder\Store::default()->acquireLock("job", "token")';
        self::assertFalse($fpm->evaluate('web', "return $lock;"));
        posix_kill($worker, Process::KILL);
        self::assertNull($doomed->body());

        self::assertSame(['ann', true], $fpm->evaluate('web', $start . "return [\$_SESSION['user'], $lock];"));
    }

    public function testEveryEndOfARequestReleasesItsLocks(): void
    {
        $fpm = $this->fpm(['web' => [], 'other' => ['php_admin_value[memory_limit]' => '8M']], self::SESSIONS);
        $take = self::logIn($fpm) . <<<'PHP'
            $GLOBALS['session'] = Larder\Store::default()->session('another');
            $taken = Larder\Store::default()->acquireLock('job', 'token', 3600);
            PHP;
        foreach (['', 'exit;', 'throw new Exception();', 'str_repeat("x", 20 << 20);'] as $ending) {
            $fpm->begin('other', $take . $ending)->body();
            self::assertTrue($fpm->evaluate('web', $take . 'return $taken;'), $ending);
        }
    }

    public function testNobodyIsLoggedOut(): void
    {
        $fpm = $this->fpm(['web' => []], self::SESSIONS);
        $user = self::logIn($fpm) . 'return $_SESSION["user"] ?? null;';

        $fpm = $this->fpm(['web' => []], self::SESSIONS);
        self::assertSame('ann', $fpm->evaluate('web', $user), 'after a restart');

        $file = "{$this->stores->path}/larder-shared";
        unlink($file);
        Process::waitUntil('the store is made anew', static function () use ($fpm, $user, $file): bool {
            self::assertSame('ann', $fpm->evaluate('web', $user), 'after an unlink');

            return file_exists($file);
        });

        $upsets = [
            'for ($n = 0; $n < 20_000; ++$n) { apcu_store("key $n", str_repeat("x", 1000)); }',
            'apcu_clear_cache();',
            'try { for ($n = 0; ; ++$n) { $store->createList("list $n", [random_bytes(20_000)]); } }
             catch (Larder\FullException) {}',
        ];
        foreach ($upsets as $upset) {
            $fpm->evaluate('web', '$store = Larder\Store::default();' . $upset);
            self::assertSame('ann', $fpm->evaluate('web', $user), $upset);
        }
        self::assertSame('ann', $fpm->evaluate('web', self::logIn($fpm) . 'return $_SESSION["user"];'));
    }

    /** @return string code that starts the new session */
    private static function logIn(Fpm $fpm): string
    {
        $id = $fpm->evaluate('web', 'session_start(); $_SESSION["user"] = "ann"; return session_id();');

        return "session_id('$id'); session_start();";
    }
}

<?php

declare(strict_types=1);

namespace Larder\Tests;

use Larder\FullException;
use Larder\Store;
use Larder\Tests\Support\Process;
use Larder\Tests\Support\TestCase;
use Larder\TimeoutException;

/** `session.save_handler = larder`, `Larder\Session` and named locks, from the command line. */
final class SessionsTest extends TestCase
{
    private const HANDLER = self::SHARED + [
        'session.save_handler' => 'larder',
        'session.use_cookies' => 0,
        'session.cache_limiter' => '',
    ];

    /** Makes warnings a value to return. */
    private const WARNINGS = 'set_error_handler(function ($_, $text) use (&$warnings) { $warnings[] = $text; });';

    public function testTheHandlerAndTheClassShareSessions(): void
    {
        $this->evaluate('session_id("abc"); session_start(); $_SESSION["user"] = 7;', self::HANDLER);
        $session = $this->shared()->session('abc');
        self::assertSame(['abc', 'user|i:7;'], [$session->id(), $session->read()]);
        $session->write('user|i:8;', 60);
        $session->close();
        self::assertThrows(\ValueError::class, 'not open', static fn () => $session->write('', 60));

        self::assertSame([['user' => 8], ['user' => 8], 0, true], $this->evaluate(<<<'PHP'
            session_id('abc');
            session_start();
            $read = $_SESSION;
            $_SESSION['user'] = 9;
            session_reset();
            return [$read, $_SESSION, session_gc(), session_destroy()];
            PHP, self::HANDLER));
        self::assertFalse($this->shared()->hasSession('abc'));
    }

    public function testStrictModeRefusesAnUnknownIdAndRegeneratingMovesTheData(): void
    {
        [$first, $second, $data] = $this->evaluate(<<<'PHP'
            session_id('chosen-by-a-stranger');
            session_start();
            $_SESSION['user'] = 7;
            session_write_close();
            $first = session_id();
            session_start();
            session_regenerate_id(true);
            session_write_close();
            session_start(['read_and_close' => true]);
            return [$first, session_id(), $_SESSION];
            PHP, self::HANDLER + ['session.use_strict_mode' => 1]);

        $exists = array_map($this->shared()->hasSession(...), ['chosen-by-a-stranger', $first, $second]);
        self::assertSame([[false, false, true], ['user' => 7]], [$exists, $data]);
    }

    public function testStrictModeKnowsANewIdBeforeItsFirstWrite(): void
    {
        self::assertSame([true, true, true], $this->evaluate(<<<'PHP'
            session_start();
            $id = session_id();
            session_reset();
            session_abort();
            session_start();
            $isKept = session_id() === $id;
            session_regenerate_id(true);
            return [$isKept, session_id() !== $id, Larder\Store::default()->hasSession(session_id())];
            PHP, self::HANDLER + ['session.use_strict_mode' => 1]));
    }

    public function testAnUnchangedSessionOnlyGetsANewExpiry(): void
    {
        $store = $this->shared();
        $store->session('abc')->write('user|i:7;', 3600);
        $this->evaluate('session_id("abc"); session_start();', self::HANDLER + ['session.gc_maxlifetime' => 1]);
        Process::waitUntil('it expires', static fn () => !$store->hasSession('abc'));
        self::assertNull($store->session('abc')->read());
    }

    public function testAHandlerThatExtendsItCanReachOtherIds(): void
    {
        $this->shared()->session('other')->write('user|i:1;', 60);
        $this->evaluate(<<<'PHP'
            session_set_save_handler(new class extends SessionHandler {
                public function write($id, $data): bool
                {
                    return parent::destroy('other') && parent::write($id, strtoupper($data));
                }
            });
            session_id('abc');
            session_start();
            $_SESSION['a'] = 1;
            PHP, self::HANDLER);
        self::assertSame('A|I:1;', $this->shared()->session('abc')->read());
        self::assertFalse($this->shared()->hasSession('other'));
    }

    public function testAPrivateStoreIsRefused(): void
    {
        $code = self::WARNINGS . 'return [session_start(), $warnings[0]];';
        [$started, $warning] = $this->evaluate($code, ['larder.store' => null] + self::HANDLER);
        self::assertFalse($started);
        self::assertStringContainsString('larder.store', $warning);
    }

    public function testASessionNeverStartsUnlocked(): void
    {
        $session = $this->shared()->session('abc');
        $session->write('user|i:7;', 60);
        $code = self::WARNINGS . 'session_id("abc"); return [session_start(), $_SESSION, $warnings[0]];';
        [$started, $data, $warning] = $this->evaluate($code, self::HANDLER + ['larder.wait' => '30ms']);
        self::assertSame([false, []], [$started, $data]);
        self::assertStringContainsString('`wait`', $warning);
        self::assertThrows(TimeoutException::class, '`wait`', fn () => $this->shared(['wait' => 0.03])->session('abc'));

        unset($session);
        self::assertSame('user|i:7;', $this->shared()->session('abc')->read());
    }

    public function testAFatalErrorWhileReadingLeavesTheSessionAsItWas(): void
    {
        $data = 'big|' . serialize(str_repeat('x', 12 << 20));
        $this->shared()->session('abc')->write($data, 60);
        $child = $this->start('session_id("abc"); session_start();', self::HANDLER + ['memory_limit' => '8M']);
        $child->wait();
        self::assertStringContainsString('Allowed memory size', $child->errors());
        self::assertSame(strlen($data), strlen($this->shared()->session('abc')->read()));
    }

    public function testASessionThatDoesNotFitKeepsItsData(): void
    {
        $session = $this->shared(['size' => '1M'])->session('abc');
        $session->write('user|i:7;', 60);
        self::assertThrows(FullException::class, '`size`', fn () => $session->write(str_repeat('x', 900_000), 60));
        $session->close();

        $warnings = $this->evaluate(self::WARNINGS . <<<'PHP'
            session_id('abc');
            session_start();
            $_SESSION['big'] = str_repeat('x', 900_000);
            session_write_close();
            return $warnings;
            PHP, self::HANDLER);
        self::assertStringContainsString('`size`', $warnings[0]);
        self::assertSame('user|i:7;', $this->shared()->session('abc')->read());
    }

    public function testALockBelongsToOneToken(): void
    {
        $store = $this->shared();
        self::assertTrue($store->acquireLock('job', 'a') && $this->shared(['wait' => 5])->acquireLock('job', 'a', 60));
        self::assertFalse($store->acquireLock('job', 'b') || $store->acquireLock('job', 'b', wait: 0.02));
        self::assertFalse($store->holdsLock('job', 'b') || $store->refreshLock('job', 'b', 1));
        self::assertFalse($store->releaseLock('job', 'b') || Store::temporary()->holdsLock('job', 'a'));
        self::assertTrue($store->holdsLock('job', 'a') && $store->refreshLock('job', 'a', 0.02));

        self::assertTrue($store->acquireLock('job', 'b', wait: null));
        self::assertFalse($store->holdsLock('job', 'a') || $store->releaseLock('job', 'a'));
        self::assertSame([true, false], [$store->releaseLock('job', 'b'), $store->holdsLock('job', 'b')]);
    }

    public function testALockEndsWithItsProcess(): void
    {
        $holder = $this->start('pause(Larder\Store::default()->acquireLock("job", "a", 3600));', self::SHARED);
        self::assertTrue($holder->read());
        self::assertFalse($this->shared()->acquireLock('job', 'a'));
        $holder->kill();
        self::assertTrue($this->shared()->acquireLock('job', 'a', wait: Process::PATIENCE_SECONDS));
        $this->shared()->releaseLock('job', 'a');
    }

    /** A PHP without the session module could not load the extension if it did. */
    public function testTheExtensionLinksToNothingOfTheSessionModule(): void
    {
        $imports = (string) shell_exec('nm --dynamic --undefined-only ' . escapeshellarg(getenv('LARDER_SO')));
        self::assertStringContainsString('zend_throw_exception', $imports);
        self::assertDoesNotMatchRegularExpression('/session|ps_globals/', $imports);
    }
}

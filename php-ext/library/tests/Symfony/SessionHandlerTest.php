<?php

declare(strict_types=1);

namespace Larder\Library\Tests\Symfony;

use Larder\Library\Tests\LibraryTestCase;
use Larder\Symfony\SessionHandler;
use Larder\Tests\Support\Process;
use Larder\TimeoutException;

final class SessionHandlerTest extends LibraryTestCase
{
    /** Output would count as headers sent, so it is held back. */
    private const START = <<<'PHP'
        ob_start();
        ini_set('session.use_strict_mode', '1');
        session_set_save_handler(new Larder\Symfony\SessionHandler($store));
        session_id('known');
        session_start();
        PHP;

    public function testAnUnknownIdIsReplaced(): void
    {
        $id = $this->evaluate(self::START . '$_SESSION["n"] = 1; return session_id();');

        self::assertNotSame('known', $id);
        self::assertSame([false, 'n|i:1;'], [$this->shared()->hasSession('known'), $this->read($id)]);
    }

    public function testRegeneratingMovesTheDataAndAnEmptiedSessionGoes(): void
    {
        $this->write('known', 'n|i:1;');
        $id = $this->evaluate(self::START . 'session_regenerate_id(true); return session_id();');
        self::assertSame([null, 'n|i:1;'], [$this->read('known'), $this->read($id)]);

        $this->write('known', 'n|i:1;');
        $this->evaluate(self::START . '$_SESSION = []; return true;');
        self::assertNull($this->read('known'));
    }

    public function testASessionStaysLockedUntilItsWorkerDies(): void
    {
        $this->write('known', 'n|i:1;');
        $child = $this->start(self::START . '++$_SESSION["n"]; session_create_id(); ob_end_clean(); pause();');
        $child->read();
        $impatient = new SessionHandler($this->shared(['wait' => '50ms']));

        self::assertThrows(TimeoutException::class, 'session', static fn () => $impatient->read('known'));
        $child->kill();
        self::assertSame('n|i:1;', $this->read('known'));
    }

    /** If the check threw, PHP would send the cookie of a new session. */
    public function testAnIdThatCannotBeCheckedIsKeptAndItsReadFails(): void
    {
        $this->write('known', 'n|i:1;');
        $held = $this->shared()->session('known');
        $impatient = new SessionHandler($this->shared(['wait' => '30ms']));

        self::assertTrue($impatient->validateId('known'));
        $held->close();
        self::assertThrows(TimeoutException::class, '`wait`', static fn () => $impatient->read('known'));
        self::assertSame('n|i:1;', $impatient->read('known'));
    }

    public function testASessionOutlastsItsRequestWithNoLifetime(): void
    {
        $settings = ['session.gc_maxlifetime' => 0];
        $id = $this->evaluate(self::START . '$_SESSION["n"] = 1; return session_id();', $settings);

        self::assertSame('n|i:1;', $this->read($id));
    }

    public function testAnUnchangedSessionGetsANewExpiry(): void
    {
        $this->write('known', 'n|i:1;');
        $handler = new SessionHandler($this->shared(), ttl: 1);
        $handler->updateTimestamp('known', $handler->read('known'));
        $handler->close();

        Process::waitUntil('it expires', fn () => !$this->shared()->hasSession('known'));
        self::assertNull($this->read('known'));
    }

    private function write(string $id, string $data): void
    {
        $this->shared()->session($id)->write($data, 3600);
    }

    private function read(string $id): ?string
    {
        return $this->shared()->session($id)->read();
    }
}

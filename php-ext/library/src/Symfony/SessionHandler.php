<?php

declare(strict_types=1);

namespace Larder\Symfony;

use Larder\Exception;
use Larder\Session;
use Larder\Store;
use Symfony\Component\HttpFoundation\Session\Storage\Handler\AbstractSessionHandler;

/** Keeps sessions in a store. Each is locked from its reading until it is closed, or its worker dies. */
final class SessionHandler extends AbstractSessionHandler
{
    /** PHP's own default, for a `session.gc_maxlifetime` under which no session would outlast its request. */
    private const DEFAULT_TTL = 1440;

    private ?Session $session = null;

    /** Why an id could not be checked. */
    private ?Exception $doubt = null;

    /** @param int|null $ttl In seconds. Null follows `session.gc_maxlifetime`. */
    public function __construct(private readonly Store $store, private readonly ?int $ttl = null)
    {
    }

    /**
     * @param string $id Symfony 5.4 declares no type, and names it otherwise than PHP's interface does.
     * @mago-expect analysis:incompatible-parameter-name
     */
    public function validateId(mixed $id): bool
    {
        try {
            // session_create_id() tries its ids while a session is open, and that one must stay locked.
            return $this->session !== null && session_status() === \PHP_SESSION_ACTIVE
                ? $this->store->hasSession($id)
                : parent::validateId($id);
        } catch (Exception $error) {
            // PHP takes an exception for a refusal, and would replace the user's cookie. The read fails instead.
            $this->doubt = $error;

            return true;
        }
    }

    public function updateTimestamp(string $id, string $data): bool
    {
        return $this->write($id, $data);
    }

    public function close(): bool
    {
        $this->doubt = null;
        $this->session?->close();
        $this->session = null;

        return true;
    }

    /** The store drops expired sessions itself. */
    public function gc(int $max_lifetime): int
    {
        return 0;
    }

    protected function doRead(string $sessionId): string
    {
        [$doubt, $this->doubt] = [$this->doubt, null];

        return $doubt === null ? $this->locked($sessionId)->read() ?? '' : throw $doubt;
    }

    protected function doWrite(string $sessionId, string $data): bool
    {
        $ttl = $this->ttl ?? (int) \ini_get('session.gc_maxlifetime');
        $this->locked($sessionId)->write($data, $ttl > 0 ? $ttl : self::DEFAULT_TTL);

        return true;
    }

    protected function doDestroy(string $sessionId): bool
    {
        $this->locked($sessionId)->destroy();

        return true;
    }

    private function locked(string $id): Session
    {
        if ($this->session === null || $this->session->id() !== $id) {
            $this->close();
            $this->session = $this->store->session($id);
        }

        return $this->session;
    }
}

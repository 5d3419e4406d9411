<?php

declare(strict_types=1);

namespace Larder\Survey\Php;

use Larder\Store;
use Larder\Survey\Data\Files;
use Larder\Survey\Operation;
use Larder\Survey\Worker;

/** Locks, and sessions against PHP's files handler. php.ini chooses the handler. */
final class Leases
{
    private const ID = '7c1e0b5a9d3f4e62a8b1c0d9e7f65432';

    private readonly ?Store $store;

    public function __construct(private readonly Worker $worker)
    {
        $this->store = $worker->isPeer ? null : Store::default();
    }

    public function offer(): void
    {
        $this->worker->offer('Survey, PHP locks: %s', '', apcu_clear_cache(...), $this->locks());
        foreach (Files::read('values') as [$shape, $size, $json]) {
            if ($shape === 'order') {
                $cart = Files::parse($json);
                $title = "Survey, PHP sessions: %s, order, $size";
                $setUp = fn () => self::visit(['cart' => $cart]);
                $this->worker->offer($title, 'files in /dev/shm', $setUp, $this->sessions($cart, $json));
            }
        }
    }

    /** @return array<string, Operation> */
    private function locks(): array
    {
        [$store, $name] = [$this->store, 'invoices/zürich/monthly-run'];
        $acquire = fn () => $store->acquireLock($name, 'me', 60);
        $release = fn () => $store->releaseLock($name, 'me');

        return [
            'acquireLock' => new Operation($acquire, true, before: $release),
            'acquireLock, taken' => new Operation(fn () => $store->acquireLock($name, 'you'), false, before: $acquire),
            'refreshLock' => new Operation(fn () => $store->refreshLock($name, 'me', 60), true, before: $acquire),
            'holdsLock' => new Operation(fn () => $store->holdsLock($name, 'me'), true, before: $acquire),
            'releaseLock' => new Operation($release, true, before: $acquire),
        ];
    }

    /** @return array<string, Operation> */
    private function sessions(mixed $cart, string $json): array
    {
        $store = $this->store;
        [$read, $write] = [fn () => self::visit([]), fn (int $turn) => self::visit(['turn' => $turn])];
        $destroy = fn () => session_id(self::ID) !== false && session_start() && session_destroy();
        $save = fn (int $turn) => $store->session('direct')->write("$turn$json", 600);
        $load = fn () => $store->session('direct')->read();
        $saved = fn (mixed $result, int $turn) => ($result ?? $load()) === "$turn$json";
        $exists = fn () => $store->hasSession('direct');

        return [
            'start and close' => new Operation($read, $cart, $read),
            'start, change and close' => new Operation($write, $cart, $write),
            'start and destroy' => new Operation($destroy, true, $destroy, fn () => self::visit(['cart' => $cart])),
            'Session::write' => new Operation($save, $saved),
            'Session::read' => new Operation($load, $saved, before: $save),
            'Session::destroy' => new Operation(
                fn () => $store->session('direct')->destroy(),
                fn () => !$exists(),
                before: $save,
            ),
            'hasSession' => new Operation($exists, true, before: $save),
        ];
    }

    /** @param array<string, mixed> $changes */
    private static function visit(array $changes): mixed
    {
        session_id(self::ID);
        session_start();
        foreach ($changes as $name => $value) {
            $_SESSION[$name] = $value;
        }
        session_write_close();

        return $_SESSION['cart'];
    }
}

<?php

declare(strict_types=1);

namespace Larder\Library\Tests\Conformance;

use Larder\Symfony\SessionHandler;
use Symfony\Component\HttpFoundation\Session\Attribute\AttributeBag;
use Symfony\Component\HttpFoundation\Session\Storage\NativeSessionStorage;
use Symfony\Component\HttpFoundation\Tests\Session\Storage\NativeSessionStorageTest;

/** Symfony runs each of these in a new process. Here they share one, so each puts PHP's session state back. */
final class Sessions extends NativeSessionStorageTest
{
    use Exclusions;

    protected function tearDown(): void
    {
        parent::tearDown();
        session_id('');
        array_map(ini_restore(...), array_keys(ini_get_all('session')));
        unset($_SESSION);
    }

    protected function getStorage(array $options = []): NativeSessionStorage
    {
        $storage = new NativeSessionStorage($options, new SessionHandler(SharedStore::get()));
        $storage->registerBag(new AttributeBag());

        return $storage;
    }
}

<?php

// What every snippet can call. It is pasted in, since a pool's user may be unable to read the checkout.

function reply(mixed $value): void
{
    echo 'reply ', base64_encode(serialize($value)), "\n";
}

/** Replies, then waits until the test resumes this process. */
function pause(mixed $value = 'paused'): void
{
    reply($value);
    if (fgets(STDIN) === false) {
        exit(1);
    }
}

function resumed(): bool
{
    $read = [STDIN];
    $none = null;

    return stream_select($read, $none, $none, 0) > 0;
}

/** The class and message of what the call throws. */
function thrown(callable $call): string
{
    try {
        $call();
    } catch (Throwable $error) {
        return $error::class . ': ' . $error->getMessage();
    }

    return 'nothing was thrown';
}

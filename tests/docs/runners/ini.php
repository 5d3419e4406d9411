<?php

// PHP knows each setting of php.ini, and the store that they describe works.

declare(strict_types=1);

require __DIR__ . '/../preludes/functions.php';

$names = array_keys(parse_ini_file('php.ini'));
expect_same([], array_diff($names, ['extension', ...array_keys(ini_get_all())]));

Larder\Store::default()->set('page', render());
expect_same(render(), Larder\Store::default()->get('page'));

if (in_array('session.save_handler', $names, true)) {
    expect_same(true, session_start() && session_write_close());
    expect_same(true, Larder\Store::default()->hasSession(session_id()));
}

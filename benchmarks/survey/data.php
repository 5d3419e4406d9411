<?php

// `data.php`, with a server at REDIS_SOCKET: fills the folder SURVEY_DATA with what every worker reads. The expected
// replies are Redis's and SQLite's.

declare(strict_types=1);

namespace Larder\Survey\Data;

require __DIR__ . '/autoload.php';

mt_srand(20_261);
Files::write('keys', Shapes::keys());
Files::write('values', Shapes::values());
foreach (Files::COUNTS as $count) {
    $orders = array_map(static fn (int $id): array => Shapes::order($id, mt_rand(1, 3)), range(1, $count));
    Files::write("orders-$count", array_map(static fn (array $order): array => [Files::json($order)], $orders));
    Files::write("queries-$count", Queries::answered(new Sqlite($orders)));
    Files::write("fill-$count", Commands::fill($count));
    Files::write("commands-$count", Commands::answered($count));
}

<?php

declare(strict_types=1);

namespace Larder\Bench\Lists;

use Larder\Bench\Output;
use Larder\Bench\Side;
use Larder\Store;

/** Many kinds of query at one size of list, against SQLite. */
final class ShapeComparison
{
    public function __construct(
        private readonly Output $output,
        private readonly string $sizeLabel,
        private readonly int $count,
    ) {
    }

    public function run(): void
    {
        $name = fn (Shape $shape): string => "$shape->name, $this->sizeLabel";
        $shapes = array_filter(Shapes::others($this->count), fn (Shape $s): bool => $this->output->wants($name($s)));
        if ($shapes === []) {
            return;
        }
        $list = Store::temporary(['size' => '1G'])->createList('places', Places::detailed($this->count), id: 'id');
        $plain = new Sqlite(Places::detailed($this->count));
        $indexed = new Sqlite(Places::detailed($this->count));
        $group = 'PHP lists, ' . number_format($this->count) . ' records';

        foreach ($shapes as $shape) {
            [$larder, $scan, $seek] = $sides = $shape->sides($list, $plain, $indexed);
            Side::interleave($sides, roundMs: 10, rounds: $this->count > 100_000 ? 7 : 21);
            $this->output->compare($group, $name($shape), $larder, $scan, 10);
            $this->output->compare($group, $name($shape), $larder, $seek, null);
        }
    }
}

<?php

declare(strict_types=1);

namespace Larder\Bench\Lists;

use Larder\Bench\Output;
use Larder\Bench\Side;
use Larder\RecordList;
use Larder\Store;

/**
 * A list of 50,000 records, against the ways in which applications do without one.
 *
 * @phpstan-import-type Place from Places
 */
final class Basics
{
    private const GROUP = 'PHP lists';
    private const COUNT = 50_000;

    /** @var list<Place> */
    private readonly array $places;
    private readonly Store $store;
    private readonly RecordList $list;
    private readonly int $bytes;
    private readonly string $apcu;

    public function __construct(private readonly Output $output)
    {
        $this->places = iterator_to_array(Places::plain(self::COUNT), false);
        $this->store = Store::temporary(['size' => '1G']);
        $before = $this->store->stats()['used'];
        $this->list = $this->store->createList('places', $this->places, id: 'id');
        $this->bytes = $this->store->stats()['used'] - $before;
        $this->apcu = 'chunks in APCu ' . (string) phpversion('apcu');
        $this->storeChunks();
    }

    public function run(): void
    {
        $rows = [
            'search' => $this->search(...),
            'read every record, repeatedly' => $this->readAll(...),
            'create' => $this->create(...),
            'find' => fn (string $name) => $this->single($name, 1_000, self::finds(...)),
            'update' => fn (string $name) => $this->single($name, 50_000, self::updates(...)),
            'push, or remove' => fn (string $name) => $this->single($name, 50_000, self::pushes(...)),
            'memory' => $this->memory(...),
        ];
        foreach ($rows as $name => $measure) {
            if ($this->output->wants($name)) {
                $measure($name);
            }
        }
    }

    /** What a first read costs, if images are off. */
    public static function runDecoded(Output $output): void
    {
        if ($output->wants($name = 'read every record, decoded')) {
            (new self($output))->readAll($name);
        }
    }

    private function search(string $name): void
    {
        $shape = Shapes::search();
        $sqlite = static fn (): Sqlite => new Sqlite(Places::plain(self::COUNT));
        [$larder, $scan, $seek] = $shape->sides($this->list, $sqlite(), $sqlite());
        $chunks = $shape->side($this->apcu, $this->list, static fn (int $v) => self::filter(self::chunks(), $v));
        $array = $shape->side('an array in the process', $this->list, fn (int $v) => self::filter([$this->places], $v));
        Side::interleave([$larder, $chunks, $array, $scan, $seek], roundMs: 10);
        foreach ([[$chunks, 300], [$array, 50], [$scan, 200], [$seek, 3]] as [$peer, $target]) {
            $this->output->compare(self::GROUP, $name, $larder, $peer, $target);
        }
    }

    private function readAll(string $name): void
    {
        $this->duel($name, 3, function (): int {
            $count = 0;
            foreach ($this->list as $_) {
                ++$count;
            }

            return $count;
        }, static function (): int {
            $count = 0;
            foreach (self::chunks() as $chunk) {
                foreach ($chunk as $_) {
                    ++$count;
                }
            }

            return $count;
        });
    }

    private function create(string $name): void
    {
        $create = fn (): int => count($this->store->createList('copy', $this->places, id: 'id'));
        $this->duel($name, 1, $create, $this->storeChunks(...));
    }

    private function memory(string $name): void
    {
        $this->output->write(self::GROUP, [
            'name' => $name,
            'unit' => 'bytes',
            'larder' => [$this->bytes],
            'peer' => [strlen(serialize($this->places))],
            'peer_name' => 'serialize()',
            'target' => 2,
        ]);
    }

    /**
     * @param \Closure(): int $larder gives the number of records that it handled, as `$apcu` does
     * @param \Closure(): int $apcu
     */
    private function duel(string $name, float $target, \Closure $larder, \Closure $apcu): void
    {
        $loop = static fn (\Closure $run): \Closure => static function (int $calls) use ($run): void {
            for (; $calls > 0; --$calls) {
                self::check($run() === self::COUNT);
            }
        };
        $sides = [Side::ofLoop('Larder', $loop($larder)), Side::ofLoop($this->apcu, $loop($apcu))];
        Side::interleave($sides, roundMs: 30);
        $this->output->compare(self::GROUP, $name, $sides[0], $sides[1], $target);
    }

    /** @param \Closure(RecordList, int): (\Closure(int): void) $loop an operation on single records */
    private function single(string $name, int $limitNs, \Closure $loop): void
    {
        $side = fn (int $count): Side => Side::ofLoop(
            'Larder, ' . number_format($count) . ' records',
            $loop($this->store->createList("edited $count", Places::plain($count), id: 'id'), $count),
        );
        [$small, $large] = $sides = [$side(self::COUNT), $side(1_000_000)];
        Side::interleave($sides, roundMs: 10);
        $row = ['name' => $name, 'unit' => 'ns', 'larder' => $small->nanoseconds(), 'limit' => $limitNs];
        $this->output->write(self::GROUP, $row);
        $this->output->compare(self::GROUP, "$name, among a million", $large, $small, 0.333);
    }

    /** @return \Closure(int): void */
    private static function finds(RecordList $list, int $count): \Closure
    {
        return static function (int $calls) use ($list, $count): void {
            for (; $calls > 0; --$calls) {
                $id = \mt_rand(1, $count);
                // @mago-expect analysis:mixed-array-access anything else fails the comparison
                self::check($list->find($id)['id'] === $id);
            }
        };
    }

    /** @return \Closure(int): void */
    private static function updates(RecordList $list, int $count): \Closure
    {
        return static function (int $calls) use ($list, $count): void {
            for (; $calls > 0; --$calls) {
                self::check($list->update(\mt_rand(1, $count), ['rate' => \mt_rand(1, 5)]));
            }
        };
    }

    /** @return \Closure(int): void */
    private static function pushes(RecordList $list, int $count): \Closure
    {
        $id = $count + 1;
        $record = ['id' => $id, 'title' => 'Bar Nuovo', 'group_id' => 1, 'rate' => 1, 'city' => 'Roma', 'open' => true];

        return static function (int $calls) use ($list, $id, $record): void {
            for (; $calls > 0; --$calls) {
                self::check($list->has($id) ? $list->remove($id) : $list->push($record) === $id);
            }
        };
    }

    /** @return int the number of records stored */
    private function storeChunks(): int
    {
        $stored = 0;
        foreach (array_chunk($this->places, 1000) as $number => $chunk) {
            $stored += apcu_store("chunk $number", $chunk) === true ? count($chunk) : 0;
        }

        return $stored;
    }

    /** @return \Generator<int, list<Place>> */
    private static function chunks(): \Generator
    {
        for ($number = 0; $number < self::COUNT / 1000; ++$number) {
            /** @var list<Place> $chunk */
            $chunk = apcu_fetch("chunk $number");
            yield $chunk;
        }
    }

    /**
     * The search, written by hand with its cheapest test first.
     *
     * @param iterable<list<Place>> $chunks
     * @return list<Place>
     */
    private static function filter(iterable $chunks, int $variant): array
    {
        [$group, $word] = [5 * $variant + 1, Places::OWNERS[$variant]];
        $found = [];
        foreach ($chunks as $chunk) {
            foreach ($chunk as $place) {
                if ($place['group_id'] === $group && $place['rate'] > 3 && \stripos($place['title'], $word) !== false) {
                    $found[$place['title']] = $place;
                }
            }
        }
        ksort($found, SORT_STRING);

        return array_slice(array_values($found), 0, 30);
    }

    private static function check(bool $right): void
    {
        if (!$right) {
            throw new \UnexpectedValueException('A timed call gave a wrong result.');
        }
    }
}

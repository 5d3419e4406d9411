<?php

declare(strict_types=1);

namespace Larder\Tests;

use Larder\Tests\Support\Images;
use Larder\Tests\Support\TestCase;

/** Which reads get an image, and that nothing else tells one from an ordinary value. */
final class ImagesTest extends TestCase
{
    public function testEveryWayOfReadingGetsOneByDefault(): void
    {
        self::assertSame(array_fill(0, 15, true), $this->withImages(<<<'PHP'
            $store = Larder\Store::default();
            $reads = [
                fn ($key) => apcu_fetch($key),
                fn ($key) => apcu_fetch([$key, 'missing'])[$key],
                fn ($key) => apcu_entry($key, fn () => 'computed'),
                fn ($key) => $store->get($key),
                fn ($key) => $store->getMany([$key])[$key],
            ];
            foreach ([rows(130), rows(2000), random_bytes(100_000)] as $value) {
                foreach ($reads as $read) {
                    apcu_store($key = uniqid(more_entropy: true), $value, 100);
                    $same[] = imageFrom(fn () => $read($key)) === $value;
                }
            }
            return $same;
            PHP, []));
    }

    public function testValuesThatWouldNotGainOrCannotBeSharedGetNone(): void
    {
        self::assertSame([], $this->withImages(<<<'PHP'
            $bound = rows(500);
            $bound[1] = &$bound[0];
            $deep = rows(500);
            for ($depth = 0; $depth < 100; ++$depth) {
                $deep = [$deep];
            }
            $values = [
                'small' => rows(20),
                'short' => str_repeat('x', 10_000),
                'object' => [...rows(500), new stdClass()],
                'reference' => $bound,
                'deep' => $deep,
                'beyond the budget' => rows(10_000),
            ];
            $wrong = [];
            foreach ($values as $key => $value) {
                apcu_store($key, $value);
                for ($read = 0; $read < 20; ++$read) {
                    if (isFree(fn () => apcu_fetch($key)) || serialize(apcu_fetch($key)) !== serialize($value)) {
                        $wrong[] = $key;
                    }
                }
            }
            return $wrong;
            PHP));
    }

    public function testAValueThatKeepsChangingPaysForNone(): void
    {
        self::assertSame(0, $this->withImages(<<<'PHP'
            for ($round = $images = 0; $round < 50; ++$round) {
                apcu_store('key', rows(500, "Round $round"));
                for ($read = 0; $read < 5; ++$read) {
                    $images += (int) isFree(fn () => apcu_fetch('key'));
                }
            }
            return $images;
            PHP));
    }

    public function testTheSettingTurnsThemOffAndRefusesNonsense(): void
    {
        $code = 'return thrown(fn () => image("key", rows(500)));';
        self::assertStringContainsString('never became', $this->withImages($code, ['larder.images' => 'off']));
        self::assertStringContainsString('images: `odd`', $this->withImages($code, ['larder.images' => 'odd']));
    }

    public function testAnImageFollowsItsKey(): void
    {
        self::assertSame([true, false, false, false], $this->withImages(<<<'PHP'
            image('key', rows(500));
            apcu_store('key', rows(500, 'New'));
            $seen = [apcu_fetch('key') === rows(500, 'New')];
            $store = Larder\Store::default();
            $ends = [fn () => apcu_delete('key'), apcu_clear_cache(...), fn () => $store->touch('key', 0.001)];
            foreach ($ends as $end) {
                image('key', rows(500));
                $end();
                usleep(100_000);
                $seen[] = apcu_fetch('key');
            }
            return $seen;
            PHP));
    }

    public function testEachReadCountsAsOneHit(): void
    {
        self::assertSame([30, 60], $this->withImages(<<<'PHP'
            foreach ([range(1000, 2000), rows(500)] as $value) {
                apcu_store('key', $value);
                for ($read = 0; $read < 30; ++$read) {
                    apcu_fetch('key');
                }
                $hits[] = Larder\Store::default()->stats()['hits'];
            }
            return $hits;
            PHP));
    }

    public function testAnImageAndItsPartsCanBeStoredAndUsedAsKeys(): void
    {
        self::assertSame([true, true, 'value', true, true], $this->withImages(<<<'PHP'
            $rows = image('key', rows(500));
            $title = $rows[7]['title'];
            apcu_store($title, 'value');
            apcu_store($rows[0]);
            apcu_store('object', (object) $rows[1]);
            return [
                image('again', $rows) === rows(500),
                image('key', ['inside' => $rows]) === ['inside' => rows(500)],
                apcu_fetch($title),
                apcu_fetch(array_keys($rows[0])) === rows(1)[0],
                apcu_fetch('object') == (object) rows(2)[1],
            ];
            PHP));
    }

    public function testRandomValuesAreTheSameAsWhenDecoded(): void
    {
        self::assertSame([], $this->withImages(<<<'PHP'
            $key = fn () => match (mt_rand(0, 4)) {
                0 => mt_rand(-5, 40),
                1 => [PHP_INT_MIN, PHP_INT_MAX - 9, '', '007', '-0', "\0"][mt_rand(0, 5)],
                default => substr(md5((string) mt_rand(0, 50), true), 0, mt_rand(1, 16)),
            };
            $random = function (int $depth) use (&$random, $key): mixed {
                $kind = mt_rand(0, $depth > 0 ? 5 : 2);
                for ($array = [], $left = mt_rand(0, 20); $kind > 2 && $left > 0; --$left) {
                    $kind === 3 ? $array[] = $random($depth - 1) : $array[$key()] = $random($depth - 1);
                }
                $scalars = [$key(), [null, true, false, -0.0, INF, 1.5][mt_rand(0, 5)], 'é' . mt_rand(0, 9)];
                return $kind > 2 ? $array : $scalars[$kind];
            };
            // Every key is looked up, and every array is copied and added to.
            $probe = function (mixed $value) use (&$probe): mixed {
                foreach (is_array($value) ? array_keys($value) : [] as $key) {
                    $value[$key] = $probe($value[unserialize(serialize($key))]);
                }
                if (is_array($value)) {
                    $value[] = isset($value['absent']);
                }
                return $value;
            };
            $wrong = [];
            foreach (range(1, 60) as $seed) {
                mt_srand($seed);
                apcu_store('key', [$random(3), $random(2), str_repeat('x', 3000)]);
                if (serialize($probe(apcu_fetch('key'))) !== serialize($probe(image('key')))) {
                    $wrong[] = $seed;
                }
            }
            return $wrong;
            PHP, ['larder.size' => '256M'] + Images::STRICT));
    }

    public function testAWholeListIsReadInPlaceAndFollowsEdits(): void
    {
        self::assertSame(array_fill(0, 12, true), $this->withImages(<<<'PHP'
            $model = array_column(rows(1030), null, 'id');
            $list = Larder\Store::default()->createList('list', $model, id: 'id', chunkSize: 200);
            $edits = [
                fn () => null,
                function () use ($list, &$model) {
                    $list->update(300, ['title' => $model[300]['title'] = 'Changed']);
                    $list->push($model[5000] = ['id' => 5000]);
                },
                function () use ($list, &$model) {
                    foreach ([...range(1, 200), 777] as $id) {
                        $list->remove($id);
                        unset($model[$id]);
                    }
                },
            ];
            foreach ($edits as $edit) {
                $edit();
                $same[] = $list->toArray() === array_values($model);
                // What remains is the list itself, and the rows of the short last chunk.
                $same[] = imageFrom($list->toArray(...), 150_000) === array_values($model);
                $same[] = iterator_to_array($list) === $model;
                $same[] = iterator_to_array($list->query()->limit(3)) === array_slice($model, 0, 3);
            }
            return $same;
            PHP));
    }

    private function withImages(string $code, array $settings = Images::STRICT): mixed
    {
        return $this->evaluate(Images::code($code), $settings);
    }
}

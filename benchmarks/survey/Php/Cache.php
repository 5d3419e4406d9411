<?php

declare(strict_types=1);

namespace Larder\Survey\Php;

use Larder\Store;
use Larder\Survey\Data\Files;
use Larder\Survey\Operation;
use Larder\Survey\Worker;

/** `apcu_*` and `Larder\Store`, against APCu. Both reach one cache, so `apcu_*` prepares and checks for every side. */
final class Cache
{
    private const COLD_BYTES = 40 << 20;
    private const FILLER_BYTES = 4000;
    private const FILLERS = 75_000;

    private readonly ?Store $store;

    /** @var list<string> */
    private readonly array $keys;

    public function __construct(private readonly Worker $worker)
    {
        $this->store = $worker->isPeer ? null : Store::default();
        $this->keys = Files::lines('keys');
    }

    public function offerValues(): void
    {
        foreach (Files::read('values') as [$shape, $size, $json]) {
            $value = Files::parse($json);
            $operations = $this->readsAndWrites($value) + ($shape === 'order' ? $this->variants($value) : []);
            $this->offer("%s, $shape, $size", fn () => $this->fill(1, $value), $operations);
        }
    }

    public function offerTheRest(): void
    {
        $this->offer('%s', fn () => $this->fill(1, 0), $this->smallCalls());
        foreach ([2, 50, 500] as $count) {
            $this->offer("%s, $count keys", fn () => $this->fill($count, 'livrée'), $this->batches($count));
        }
        foreach (Files::COUNTS as $count) {
            $this->offer("%s, $count entries", fn () => $this->fill($count, 'livrée'), $this->wholeCache($count));
        }
        foreach (Files::read('values') as [$shape, $size, $json]) {
            if ($shape === 'order') {
                $this->offerConditions("order, $size", Files::parse($json), strlen($json));
            }
        }
    }

    /** @return array<string, Operation> */
    private function readsAndWrites(mixed $value): array
    {
        $key = $this->keys[0];
        [$fetch, $write] = [fn () => apcu_fetch($key), fn () => apcu_store($key, $value)];

        return [
            'apcu_fetch, repeated' => self::both($fetch, $value),
            'apcu_fetch, first' => self::both($fetch, $value, $write),
            'apcu_store' => self::both($write, true),
        ];
    }

    /** @return array<string, Operation> */
    private function variants(mixed $value): array
    {
        [$store, $key, $make] = [$this->store, $this->keys[0], fn () => $value];
        [$fetch, $write] = [fn () => apcu_fetch($key), fn () => apcu_store($key, $value)];
        [$add, $entry] = [fn () => apcu_add($key, $value), fn () => apcu_entry($key, $make)];
        [$delete, $stored] = [fn () => apcu_delete($key), fn () => apcu_fetch($key) === $value];
        $tagged = fn () => $store->set($key, $value, tags: ['orders', 'größe']);
        $remember = fn () => $store->remember($key, $make);

        return [
            'apcu_add' => self::both($add, true, $delete),
            'apcu_delete' => self::both($delete, true, $write),
            'apcu_entry, hit' => self::both($entry, $value),
            'apcu_entry, miss' => self::both($entry, $value, $delete),
            'get' => new Operation(fn () => $store->get($key), $value, $fetch),
            'getIntact' => new Operation(fn () => $store->getIntact($key), $value, $fetch),
            'set' => new Operation(fn () => $store->set($key, $value), $stored, $write, $delete),
            'add' => new Operation(fn () => $store->add($key, $value), true, $add, $delete),
            'replace' => new Operation(fn () => $store->replace($key, $value), true, $write),
            'delete' => new Operation(fn () => $store->delete($key), true, $delete, $write),
            'compareAndSwap' => new Operation(fn () => $store->compareAndSwap($key, $value, $value), true),
            'set with tags' => new Operation($tagged, $stored, before: $delete),
            'get with tags, first' => new Operation(fn () => $store->get($key), $value, before: $tagged),
            'invalidate' => new Operation(fn () => $store->invalidate('größe'), fn () => !$stored(), before: $tagged),
            'remember, hit' => new Operation($remember, $value, $entry),
            'remember, miss' => new Operation($remember, $value, $entry, $delete),
            'compute, miss' => new Operation(fn () => $store->compute($key, $make), $value, $entry, $delete),
        ];
    }

    /** @return array<string, Operation> */
    private function smallCalls(): array
    {
        [$store, $key, $absent] = [$this->store, $this->keys[0], $this->keys[1]];
        [$exists, $increment] = [fn () => apcu_exists($key), fn () => apcu_inc($key)];
        $reset = fn () => apcu_store($key, 0);

        return [
            'apcu_fetch, miss' => self::both(fn () => apcu_fetch($absent), false),
            'apcu_exists' => self::both($exists, true),
            'apcu_inc' => self::both($increment, 1, $reset),
            'apcu_dec' => self::both(fn () => apcu_dec($key), -1, $reset),
            'apcu_cas' => self::both(fn () => apcu_cas($key, 0, 1), true, $reset),
            'apcu_key_info' => self::both(fn () => apcu_key_info($key)['ttl'], 0),
            'apcu_enabled' => self::both(fn () => apcu_enabled(), true),
            'has' => new Operation(fn () => $store->has($key), true, $exists),
            'increment' => new Operation(fn () => $store->increment($key), 1, $increment, $reset),
            'touch' => new Operation(fn () => $store->touch($key, 600), true),
            'Store::open' => new Operation(fn () => Store::open('survey')->has($key), true),
            'Store::temporary' => new Operation(fn () => Store::temporary()->has($key), false),
        ];
    }

    /** @return array<string, Operation> */
    private function batches(int $count): array
    {
        [$store, $keys] = [$this->store, array_slice($this->keys, 0, $count)];
        $values = array_fill_keys($keys, 'livrée');
        [$fetch, $write] = [fn () => apcu_fetch($keys), fn () => apcu_store($values)];
        [$delete, $stored] = [fn () => apcu_delete($keys), fn () => apcu_fetch($keys) === $values];

        return [
            'apcu_fetch' => self::both($fetch, $values),
            'apcu_exists' => self::both(fn () => apcu_exists($keys), array_fill_keys($keys, true)),
            'apcu_store' => self::both($write, []),
            'apcu_delete' => self::both($delete, [], $write),
            'getMany' => new Operation(fn () => $store->getMany($keys), $values, $fetch),
            'setMany' => new Operation(fn () => $store->setMany($values), $stored, $write, $delete),
            'deleteMany' => new Operation(fn () => $store->deleteMany($keys), fn () => !$fetch(), $delete, $write),
        ];
    }

    /** @return array<string, Operation> */
    private function wholeCache(int $count): array
    {
        [$store, $prefix] = [$this->store, 'tenant-07/'];
        $some = array_fill_keys(preg_grep("~^$prefix~", array_slice($this->keys, 0, $count)), 'livrée');
        $search = fn () => new \APCUIterator("~^$prefix~", APC_ITER_KEY);
        [$walk, $purge] = [fn () => iterator_count($search()), fn () => apcu_delete($search())];
        [$restore, $gone] = [fn () => apcu_store($some), fn () => apcu_fetch(array_keys($some)) === []];
        [$refill, $clear] = [fn () => $this->fill($count, 'livrée'), fn () => apcu_clear_cache()];
        $entries = fn () => apcu_cache_info(true)['num_entries'];

        return [
            'apcu_cache_info' => self::both(fn () => count(apcu_cache_info()['cache_list']), $count),
            'apcu_cache_info, limited' => self::both($entries, $count),
            'apcu_sma_info' => self::both(fn () => apcu_sma_info(true)['avail_mem'] > 0, true),
            'APCUIterator over all' => self::both(fn () => iterator_count(new \APCUIterator()), $count),
            'APCUIterator by prefix' => self::both($walk, count($some)),
            'APCUIterator totals' => self::both(fn () => $search()->getTotalCount(), count($some)),
            'apcu_delete by iterator' => self::both($purge, $gone, $restore),
            'apcu_clear_cache' => self::both($clear, $gone, $refill),
            'keys' => new Operation(fn () => count($store->keys($prefix)), count($some), $walk),
            'deletePrefix' => new Operation(fn () => $store->deletePrefix($prefix), $gone, $purge, $restore),
            'clear' => new Operation(fn () => $store->clear(), $gone, $clear, $refill),
            'stats' => new Operation(fn () => $store->stats()['entries'], $count, $entries),
            'verify' => new Operation(fn () => $store->verify(), []),
        ];
    }

    private function offerConditions(string $what, mixed $value, int $bytes): void
    {
        [$keys, $key] = [$this->keys, $this->keys[0]];
        $count = min(count($keys), intdiv(self::COLD_BYTES, $bytes));
        $this->offer("%s, $what, cold keys", fn () => $this->fill($count, $value), [
            'apcu_fetch' => self::both(fn (int $turn) => apcu_fetch($keys[$turn * 7919 % $count]), $value),
            'apcu_store' => self::both(fn (int $turn) => apcu_store($keys[$turn * 7919 % $count], $value), true),
        ]);
        [$fetch, $write] = [fn () => apcu_fetch($key), fn () => apcu_store($key, $value)];
        $this->offer("%s, $what", fn () => $this->fill(1, $value), [
            'apcu_fetch beside a reader' => new Operation($fetch, $value, $fetch, rival: fn () => $fetch),
            'apcu_fetch beside a writer' => new Operation($fetch, $value, $fetch, rival: fn () => $write),
            'apcu_store beside a writer' => new Operation($write, true, $write, rival: fn () => $write),
        ]);
        $this->offer("%s, $what, full store", self::overfill(...), [
            'apcu_store' => self::both(fn (int $turn) => apcu_store("$key/$turn", $value), true),
        ]);
    }

    /** @param array<string, Operation> $operations */
    private function offer(string $name, \Closure $setUp, array $operations): void
    {
        $peer = sprintf('APCu %s, %s', phpversion('apcu'), ini_get('apc.serializer'));
        $this->worker->offer("Survey, PHP cache: $name", $peer, $setUp, $operations);
    }

    private function fill(int $count, mixed $value): void
    {
        apcu_clear_cache();
        apcu_store(array_fill_keys(array_slice($this->keys, 0, $count), $value));
    }

    private static function overfill(): void
    {
        $filler = str_repeat('f', self::FILLER_BYTES);
        for ($number = 0; $number < self::FILLERS; ++$number) {
            apcu_store("filler/$number", $filler);
        }
    }

    private static function both(\Closure $call, mixed $expected, ?\Closure $before = null): Operation
    {
        return new Operation($call, $expected, $call, $before);
    }
}

<?php

declare(strict_types=1);

namespace Larder\Survey\Cli;

use Larder\Store;
use Larder\Survey\Data\Commands as Structures;
use Larder\Survey\Data\Files;
use Larder\Survey\Operation;
use Larder\Survey\Worker;

/** Each command on the store that LARDER_STORE names. `call` is timed against redis-cli. */
final class Commands
{
    private const CALLS = ['GET', 'BITCOUNT', 'HGETALL', 'LRANGE', 'SINTER', 'ZRANK', 'PFCOUNT'];
    private const QUERIES = ['count by MATCH', 'top 20', 'sum'];

    private readonly Store $store;
    private int $filledTo = 0;

    public function __construct(private readonly Worker $worker, private readonly Program $larder)
    {
        $this->store = Store::default();
    }

    public function offer(): void
    {
        $this->add('%s', fn () => $this->store->has(''), $this->withoutData());
        foreach (Files::read('values') as [$shape, $size, $json]) {
            if ($shape === 'order') {
                $setUp = fn () => $this->store->set('größe', Files::parse($json));
                $this->add("%s, order, $size", $setUp, $this->values($json, $setUp));
            }
        }
        foreach (Files::COUNTS as $count) {
            $operations = $this->lists($count) + $this->calls($count) + $this->wholeStore($count);
            $this->add("%s, $count of each", fn () => $this->fill($count), $operations);
        }
    }

    /** @return array<string, Operation> */
    private function withoutData(): array
    {
        $create = fn () => ($this->larder)('create', 'spare', '--owner', posix_getpwuid(posix_geteuid())['name']);
        $destroy = fn () => ($this->larder)('destroy', 'spare');
        $exists = fn () => str_contains(($this->larder)('stores'), 'spare');
        $tag = fn () => $this->store->set('größe', 1, tags: ['orders']);

        return [
            'starting a program that does nothing' => new Operation(fn () => Program::output('true'), ''),
            'create' => new Operation($create, fn () => $exists() && $destroy() !== null),
            'destroy' => new Operation($destroy, fn () => !$exists(), before: $create),
            'stores' => $this->printing('survey', 'stores'),
            'doctor' => $this->printing('survey', 'doctor'),
            'completions' => $this->printing('larder', 'completions', 'bash'),
            'dashboard, until it listens' => new Operation(
                fn () => str_starts_with($this->larder->firstLine('dashboard', '--port', '0'), 'Open http'),
                true,
            ),
            'invalidate' => $this->changing(fn () => !$this->store->has('größe'), $tag, 'invalidate', 'orders'),
        ];
    }

    /** @return array<string, Operation> */
    private function values(string $json, \Closure $write): array
    {
        [$value, $delete] = [Files::parse($json), fn () => $this->store->delete('größe')];
        $read = fn () => $this->store->get('größe');

        return [
            'get' => $this->answering($value, 'get', 'größe'),
            'set' => $this->changing(fn () => $read() === $value, $delete, 'set', 'größe', $json, '--json'),
            'delete' => $this->changing(fn () => $read() === null, $write, 'delete', 'größe'),
        ];
    }

    /** @return array<string, Operation> */
    private function lists(int $count): array
    {
        $operations = [];
        foreach (Files::read("queries-$count") as [$name, $kind, $field, $query, , $answer]) {
            if (in_array($name, self::QUERIES, true)) {
                $options = ['--query', $query, ...['count' => ['--count'], 'sum' => ['--sum', $field]][$kind] ?? []];
                $operation = $this->answering(Files::parse($answer), 'list', 'query', 'orders', ...$options);
                $operations["list query, $name"] = $operation;
            }
        }
        [$drop, $size] = [fn () => $this->store->list('copy')?->drop(), fn () => $this->store->list('copy')?->count()];
        $import = self::import('copy', $count);
        $create = fn () => ($this->larder)(...$import);

        return $operations + [
            'list index' => $this->printing('orders', 'list', 'index'),
            'list import' => $this->changing(fn () => $size() === $count, $drop, ...$import),
            'list drop' => $this->changing(fn () => $size() === null, $create, 'list', 'drop', 'copy'),
        ];
    }

    /** @return array<string, Operation> */
    private function calls(int $count): array
    {
        $operations = [];
        foreach (Files::read("commands-$count") as [$name, $digest, $command]) {
            if (in_array($name, self::CALLS, true)) {
                $operations["call $name"] = new Operation(
                    fn () => ($this->larder)('call', ...explode(' ', $command)),
                    fn (string $output) => Structures::digest(explode("\n", trim($output))) === (int) $digest,
                    fn () => Program::output('redis-cli', '-s', getenv('REDIS_SOCKET'), ...explode(' ', $command)),
                );
            }
        }

        return $operations;
    }

    /** @return array<string, Operation> */
    private function wholeStore(int $count): array
    {
        [$store, $file] = [$this->store, getenv('SURVEY_STORES') . '/snapshot'];
        $drop = fn () => $store->list('orders')?->drop();
        $whole = fn () => $store->list('orders')?->count() === $count;
        [$forget, $save] = [fn () => is_file($file) && unlink($file), fn () => ($this->larder)('save', $file)];
        $resize = fn (int $turn) => ($this->larder)('resize', 300 + $turn % 2 . 'M');

        return [
            'keys' => new Operation(fn () => substr_count(($this->larder)('keys'), "\n"), $count),
            'stats' => $this->printing('"entries":' . $count, 'stats', '--json'),
            'verify' => $this->printing('"problems":[]', 'verify', '--json'),
            'save' => $this->changing(fn () => filesize($file) > $count, $forget, 'save', $file),
            'load' => $this->changing($whole, fn () => [$save(), $drop()], 'load', $file),
            'clear' => $this->changing(fn () => $store->keys() === [], fn () => $this->fillCache($count), 'clear'),
            'resize' => new Operation($resize, $whole),
        ];
    }

    private function fill(int $count): void
    {
        if ($this->filledTo === $count) {
            return;
        }
        $this->filledTo = $count;
        $call = $this->worker->isPeer ? Structures::connect()->rawCommand(...) : $this->store->structures()->call(...);
        // One line at a time, since a large process is slow to start others.
        for ($file = fopen(Files::path("fill-$count"), 'r'); $line = fgets($file);) {
            $call(...explode("\t", rtrim($line)));
        }
        if (!$this->worker->isPeer) {
            ($this->larder)(...self::import('orders', $count));
            $this->fillCache($count);
        }
    }

    private function fillCache(int $count): void
    {
        $this->store->clear();
        for ($file = fopen(Files::path('keys'), 'r'); $count-- > 0;) {
            $this->store->set(rtrim(fgets($file)), 'livrée');
        }
    }

    /** @return list<string> */
    private static function import(string $name, int $count): array
    {
        return ['list', 'import', $name, Files::path("orders-$count"), '--id', 'id'];
    }

    private function printing(string $text, string ...$words): Operation
    {
        return new Operation(fn () => ($this->larder)(...$words), fn (string $output) => str_contains($output, $text));
    }

    private function answering(mixed $answer, string ...$words): Operation
    {
        $words[] = '--json';

        return new Operation(fn () => ($this->larder)(...$words), fn (string $json) => Files::parse($json) === $answer);
    }

    private function changing(\Closure $isDone, \Closure $before, string ...$words): Operation
    {
        return new Operation(fn () => ($this->larder)(...$words), $isDone, before: $before);
    }

    /** @param array<string, Operation> $operations */
    private function add(string $name, \Closure $setUp, array $operations): void
    {
        $this->worker->offer("Survey, command line: $name", 'redis-cli', $setUp, $operations);
    }
}

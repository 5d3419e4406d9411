<?php

declare(strict_types=1);

namespace Larder\Tests;

use Larder\Tests\Fixtures\Account;
use Larder\Tests\Fixtures\Base;
use Larder\Tests\Fixtures\Packed;
use Larder\Tests\Fixtures\Sleeper;
use Larder\Tests\Fixtures\Suit;
use Larder\Tests\Support\RandomValues;
use Larder\Tests\Support\TestCase;

/** A fetched value is what unserialize(serialize($value)) gives. */
final class ValuesTest extends TestCase
{
    public function testRandomValues(): void
    {
        $first = (int) (getenv('SEED') ?: 1);
        for ($seed = $first; $seed < $first + 4000; ++$seed) {
            $random = new RandomValues($seed);
            $value = $random->value();
            // Older releases of serialize() duplicate an object whose only owner is an array met twice.
            // For them the generator stays alive, as a second owner.
            if (PHP_VERSION_ID >= 80212) {
                unset($random);
            }
            self::assertRoundTrip($value, "SEED=$seed");
        }
    }

    public function testRecordsWithTheSameKeysMayDifferInAllElse(): void
    {
        $others = [null, 1.5, 'text', str_repeat('x', 5000), [], ['deep' => [1]], new Account(1, 2), ...Suit::cases()];
        foreach ($others as $number => $odd) {
            foreach ([1, 2, 3, 4, $odd, 5, $odd, false] as $middle) {
                self::assertRoundTrip(["first $number" => str_repeat('a', 9), 7 => $middle, 'last' => -1]);
            }
        }
    }

    public function testReferencesStayLinked(): void
    {
        $value = ['a' => 1, 'inner' => []];
        $value['inner']['b'] = &$value['a'];
        $fetched = self::assertRoundTrip($value);

        $fetched['a'] = 2;
        self::assertSame(2, $fetched['inner']['b']);
        self::assertSame(1, $value['a']);
    }

    public function testCycles(): void
    {
        $array = [1];
        $array[] = &$array;
        self::assertRoundTrip($array);

        $object = new \stdClass();
        $object->children = [(object) ['parent' => $object]];
        $fetched = self::assertRoundTrip($object);
        self::assertSame($fetched, $fetched->children[0]->parent);
    }

    public function testAFetchedCycleThatNoVariableHeldIsCollected(): void
    {
        foreach ([null, new \ArrayObject()] as $partForTheSerializer) {
            $object = (object) ['n' => 1, 'part' => $partForTheSerializer];
            $object->self = $object;
            apcu_store('k', $object);
            gc_collect_cycles();
            self::assertSame(1, apcu_fetch('k')->n);
            self::assertGreaterThan(0, gc_collect_cycles());
        }
    }

    public function testOneObjectTwiceStaysOneObject(): void
    {
        $object = new Account(1, 2);
        [$first, $second, $twin] = self::assertRoundTrip([$object, $object, clone $object]);
        self::assertSame($first, $second);
        self::assertNotSame($first, $twin);

        // Here the object has one owner, an array that itself appears twice.
        $holder = [new \stdClass()];
        apcu_store('k', [$holder, $holder]);
        $fetched = apcu_fetch('k');
        self::assertInstanceOf(\stdClass::class, $fetched[0][0]);
        self::assertSame($fetched[0][0], $fetched[1][0]);
    }

    public function testEnumsAndEveryKindOfProperty(): void
    {
        self::assertSame(Suit::Hearts, self::assertRoundTrip(Suit::Hearts));
        $account = self::assertRoundTrip(new Account(Suit::Spades, 'mine', 'my parent\'s'));
        self::assertFalse(isset($account->neverSet));
        self::assertThrows(\Error::class, 'readonly', static fn () => $account->id = 2);

        $stripped = new Account(1, 2);
        unset($stripped->balance, $stripped->untyped);
        self::assertRoundTrip([new Account(1, 2), $stripped, new Base()]);
    }

    public function testHooksRunOnceEachWay(): void
    {
        $fetched = self::assertRoundTrip([new Sleeper('kept', 'dropped'), new Packed([1])]);
        self::assertSame(1, $fetched[0]->wakeups);
        self::assertRoundTrip([new \SplStack(), new \SplObjectStorage(), new \DateTimeZone('Europe/Rome')]);
    }

    public function testLargeValues(): void
    {
        self::assertRoundTrip(random_bytes(5_000_000));
        self::assertRoundTrip(range(1, 100_000));
        self::assertRoundTrip(array_map(static fn ($n) => ["key $n" => $n, 'common' => "$n"], range(1, 70_000)));
        self::assertRoundTrip(array_reduce(range(1, 500), static fn ($inner) => [$inner], 'core'));
    }

    public function testNestingBeyondTheLimitIsRefused(): void
    {
        foreach ([5000, 20_000] as $depth) {
            [$error, $kept] = $this->evaluate("\$depth = $depth;" . <<<'PHP'
                apcu_store('k', 'old');
                $value = array_reduce(range(1, $depth), fn ($inner) => [$inner]);
                return [thrown(fn () => apcu_store('k', $value)), apcu_fetch('k')];
                PHP);
            self::assertStringStartsWith('Larder\ValueException', $error);
            self::assertSame('old', $kept);
        }
    }

    public function testAValueThatCannotBeEncodedLeavesTheOldOne(): void
    {
        apcu_store('k', 'old');
        $anonymous = new class {
        };
        foreach ([static fn () => 1, ['deep' => [new Base(static fn () => 1)]], $anonymous] as $value) {
            self::assertThrows(\Exception::class, 'is not allowed', static fn () => apcu_store('k', $value));
            self::assertSame('old', apcu_fetch('k'));
        }
    }

    public function testAValueTooDeepForAFibersStackIsRefused(): void
    {
        $code = <<<'PHP'
            $nested = static fn (int $levels) => array_reduce(range(1, $levels), static fn ($inner) => [$inner], 1);
            $fiber = new Fiber(static function () use ($nested) {
                try {
                    apcu_store('k', $nested(1000)) && apcu_store('k', $nested(3000));
                } catch (Larder\ValueException $error) {
                    return [apcu_fetch('k') === $nested(1000), $error->getMessage()];
                }
            });
            $fiber->start();

            return [...$fiber->getReturn(), apcu_store('k', $nested(3000))];
            PHP;
        $message = 'the value is nested more than 1024 levels deep; flatten it, or raise fiber.stack_size';

        self::assertSame([true, $message, true], $this->evaluate($code, ['fiber.stack_size' => '2M']));
    }

    public function testValuesAreSnapshots(): void
    {
        $original = (object) ['list' => [1], 'text' => str_repeat('a', 10_000)];
        apcu_store('k', $original);
        $original->list[] = 2;
        $fetched = apcu_fetch('k');
        $fetched->text[0] = 'b';
        self::assertEquals((object) ['list' => [1], 'text' => str_repeat('a', 10_000)], apcu_fetch('k'));

        apcu_store('k', str_repeat('c', 10_000));
        apcu_clear_cache();
        self::assertSame('b' . str_repeat('a', 9_999), $fetched->text);
    }

    public function testFetchedArraysBehaveAsAnyArray(): void
    {
        $use = static function (array $rows): array {
            foreach ($rows as &$row) {
                $seen[] = [key($row), isset($row['name']), isset($row[5]), isset($row['absent'])];
                $row[] = 'appended';
                unset($row['name'], $row[0]);
                foreach (range(1, 20) as $n) {
                    $row["grown $n"] = $n;
                }
                $row['name'] = $row['id'] ?? $row['grown 7'];
            }

            return [$seen, $rows];
        };
        $rows = [['id' => 1, 'name' => 'a'], ['id' => 2, 'name' => 'b'], [5 => 0, 2 => 1], [5 => 1, 2 => 2], [7], []];
        apcu_store('rows', $rows);

        self::assertSame($use($rows), $use(apcu_fetch('rows')));
        self::assertSame($rows, apcu_fetch('rows'));
    }

    public function testCacheCallsInsideHooksKeepTheOuterBackReferences(): void
    {
        self::assertSame([true, true, true, true], $this->evaluate(<<<'PHP'
            function inner() {
                $shared = new ArrayObject();
                apcu_store('inner', [$shared, $shared]);
                [$first, $second] = apcu_fetch('inner');
                return $first === $second;
            }
            class Modern {
                public $intact;
                function __sleep() { inner(); return []; }
                function __wakeup() { $this->intact = inner(); }
            }
            class Legacy implements Serializable {
                public $intact;
                function serialize() { inner(); return 'x'; }
                function unserialize($data) { $this->intact = inner(); }
            }
            [$before, $after] = [new stdClass(), new stdClass()];
            $outer = [$before, new Modern(), new Legacy(), $after, $before, $after];
            apcu_store('outer', $outer);
            $v = apcu_fetch('outer');
            $w = unserialize(serialize($outer));
            $linked = fn ($v) => $v[0] === $v[4] && $v[3] === $v[5] && $v[0] !== $v[3];
            return [$linked($v), $linked($w), $v[1]->intact, $v[2]->intact];
            PHP, ['error_reporting' => E_ALL & ~E_DEPRECATED]));
    }

    public function testASerializableSharesObjectsWithTheValueAroundIt(): void
    {
        self::assertSame([true, true], $this->evaluate(<<<'PHP'
            class Child implements Serializable {
                public $parent;
                function serialize() { return serialize($this->parent); }
                function unserialize($data) { $this->parent = unserialize($data); }
            }
            function keepsItsCycle() {
                $parent = (object) ['child' => new Child()];
                $parent->child->parent = $parent;
                apcu_store('k', $parent);
                $fetched = apcu_fetch('k');
                return $fetched->child->parent === $fetched;
            }
            class Hooked {
                function __wakeup() { $GLOBALS['insideAHook'] = keepsItsCycle(); }
            }
            unserialize(serialize(new Hooked()));
            return [keepsItsCycle(), $GLOBALS['insideAHook']];
            PHP, ['error_reporting' => E_ALL & ~E_DEPRECATED]));
    }

    public function testAFatalErrorWhileStoringLeavesTheSerializerUsable(): void
    {
        self::assertSame('a:2:{i:0;O:8:"stdClass":0:{}i:1;r:2;}', $this->start(<<<'PHP'
            class Fatal implements Serializable {
                function serialize() { trigger_error('the end', E_USER_ERROR); }
                function unserialize($data) {}
            }
            register_shutdown_function(fn () => reply(serialize([$twice = new stdClass(), $twice])));
            apcu_store('k', [new stdClass(), new Fatal()]);
            PHP, ['error_reporting' => 0])->read());
    }

    /** As after a deploy: the reader's class is not the writer's. */
    public function testAChangedClassIsReadAsUnserializeWould(): void
    {
        $serialized = $this->evaluate(<<<'PHP'
            class Item { public $id = 1; public $label = 'x'; protected $moved = 2; }
            apcu_store('k', $value = [new Item(), new Item()]);
            return base64_encode(serialize($value));
            PHP, self::SHARED);
        $classes = [
            '',
            'class Item { public $label; public $added = 5; public $id; protected $moved; }',
            'class Item { private $id; protected $label; public $moved; }',
            '#[AllowDynamicProperties] class Item { public $id; }',
            'class Item { public float $id; public $label; protected $moved; }',
            'class Item { public array $id; public $label; protected $moved; }',
            'class Item { public $id; public $label; protected $moved; function __wakeup() { $this->id = 9; } }',
            'class Item { public $all; function __unserialize($data) { $this->all = $data; } }',
            'abstract class Item {}',
        ];
        foreach ($classes as $class) {
            [$expected, $actual] = $this->evaluate($class . <<<PHP
                return array_map(function (\$read) {
                    \$error = thrown(function () use (\$read, &\$value) { \$value = \$read(); });
                    return [\$error, serialize(\$value)];
                }, [fn () => unserialize(base64_decode('$serialized')), fn () => apcu_fetch('k')]);
                PHP, self::SHARED);
            self::assertSame($expected, $actual, $class);
        }
    }

    private static function assertRoundTrip(mixed $value, string $context = ''): mixed
    {
        self::assertTrue(apcu_store('k', $value), $context);
        $fetched = apcu_fetch('k', $found);
        self::assertTrue($found, $context);
        $expected = unserialize(serialize($value));
        // Serialized text tells apart what == cannot: types, order, references and shared objects.
        self::assertSame(serialize($expected), serialize($fetched), $context);
        if (is_array($expected)) {
            self::assertSame([], array_diff_key($expected, $fetched), "Keys cannot be looked up. $context");
        }

        return $fetched;
    }
}

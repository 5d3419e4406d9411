<?php

// Puts the parts of an image, and those of an equal ordinary value, through the same operations.
// Returns how many it tried, and the names of those whose outcomes differ.

$file = __DIR__ . '/included.php';
is_file($file) || file_put_contents($file, '<?php return [basename(__FILE__), $v["map"]];');
apcu_add('operations', [
    'rows' => rows(40),
    'padding' => str_repeat('é', 1500),
    'list' => [3, 1, 2, 'b', 'a', 1.5],
    'map' => ['name' => 'Zoë', 'b' => 2, 7 => 'seven', '' => null, 'list' => [1, 2]],
    'empty' => [],
    'text' => ' Più <b>text</b>, %s & "more" ',
    'binary' => "\xff\xfe\0a",
    'letter' => 'a',
    'nothing' => '',
    'number' => '12',
    'pattern' => '/(?<word>\pL+)/u',
    'class' => 'ArrayObject',
    'function' => 'strtoupper',
    'method' => 'count',
    'property' => 'name',
    'file' => realpath($file),
    'code' => 'return new class { public ?ArrayObject $name = null; };',
    'serialized' => 'O:8:"stdClass":1:{s:1:"a";i:1;}',
    'date' => '2020-02-03 04:05:06',
    'zone' => 'Europe/Rome',
]);
$sides = [image('operations'), unserialize(serialize(apcu_fetch('operations')))];

$language = [
    'write' => function ($v) {
        $v['list'][] = $v['empty'][] = $v['map']['list'][5] = $v['rows'][3]['tags']['x'] = 1;
        unset($v['map']['b'], $v['rows'][0], $v['list'][1]);
        $v['text'][0] = $v['letter'][3] = 'X';
        $v['binary'] .= $v['nothing'] .= 'more';
        $v['number']++;
        $v['map'] += $v['list'];

        return $v;
    },
    'references' => function ($v) {
        foreach ($v['rows'] as &$row) {
            $row['id'] *= 2;
        }
        ['list' => [&$first]] = $v;
        $first = extract($v['map'], EXTR_REFS);

        return [$v, $name];
    },
    'hot loop' => function ($v) {
        for ($turn = 0, $seen = []; $turn < 2000; ++$turn) {
            $row = $v['rows'][$turn % 40];
            $row['tags'][] = $row['title'] .= $turn % 3;
            $row['none'][$v['letter']] = $v['text'][$turn % 9];
            $seen[$v['rows'][$turn % 7]['title']] = [$row, $row['tags'][1] === 'è', isset($v['map'][$v['property']])];
        }

        return $seen;
    },
    'casts' => fn ($v) => [(object) $v['map'], (object) $v['list'], (object) $v['empty'], (array) $v['text'],
        (array) (object) $v['rows'][0], (int) $v['number'], $v['number'] + 1, ~$v['binary'], $v['text'] ^ $v['binary']],
    'comparison' => fn ($v) => [$v['empty'] === [], $v['nothing'] === '', $v['letter'] === 'a', $v['number'] == 12,
        $v['rows'] <=> $v['list'], match ($v['property']) {
            'id', 'title' => 1,
            'name' => 2,
        }],
    'unpacking' => fn ($v) => [...$v['list'], ...$v['map'], ...$v['empty'], (fn (...$all) => $all)(...$v['rows'][0])],
    'generators' => fn ($v) => iterator_to_array((fn () => yield from $v['map'])()),
    'fibers' => fn ($v) => (new Fiber(Fiber::suspend(...)))->start($v['rows']),
    'names' => function ($v) {
        ${$v['property']} = $object = new $v['class']($v['list']);
        $plain = (object) $v['map'];
        $plain->{$v['property']} .= $plain->{$v['letter']} = $v['function']($v['text']);

        return [$name->{$v['method']}(), $object instanceof $v['class'], $plain, compact($v['property']),
            class_exists($v['class']), is_callable([$object, $v['method']]), get_class_methods($v['class'])];
    },
    'magic' => fn ($v) => (new class () {
        public function __call(string $name, array $arguments): array
        {
            return [$name, $arguments, $this->$name, debug_backtrace(limit: 1)[0]['args']];
        }

        public function __get(string $name): string
        {
            return $name;
        }
    })->{$v['property']}($v['map']),
    'include' => fn ($v) => [include $v['file'], require $v['file'], (bool) include_once $v['file']],
    'eval' => fn ($v) => get_object_vars(eval($v['code'])),
    'exceptions' => fn ($v) => throw new RuntimeException($v['text']),
    'pcre' => fn ($v) => [preg_match_all($v['pattern'], $v['padding'], $found), $found,
        preg_replace_callback($v['pattern'], fn () => $v['letter'], $v['list'])],
    'reflection' => fn ($v) => [(new ReflectionClass($v['class']))->newInstanceArgs([$v['map']]),
        (new ReflectionMethod($v['class'], $v['method']))->name, (string) new ReflectionFunction($v['function']),
        (new ReflectionFunction($v['function']))->invokeArgs([$v['text']]),
        (new ReflectionProperty((object) $v['map'], $v['property']))->name,
        ReflectionReference::fromArrayElement($v['map'], $v['property'])],
    'ArrayObject' => function ($v) {
        $object = new ArrayObject($v['map']);
        $object->ksort();
        $object[$v['letter']] = $object->exchangeArray($v['list']);
        foreach ($iterator = new ArrayIterator($v['rows'][0]) as $key => $value) {
            $iterator[$key] = [$value];
        }

        return [$object, $iterator, clone new ArrayObject($v['empty']), unserialize(serialize($object))];
    },
    'SPL iterators' => fn ($v) => array_map(fn ($iterator) => iterator_to_array($iterator, false), [
        new RecursiveIteratorIterator(new RecursiveArrayIterator($v['rows'])),
        new RegexIterator(new ArrayIterator($v['list']), $v['pattern']),
        new CachingIterator(new ArrayIterator($v['list']), CachingIterator::FULL_CACHE),
        SplFixedArray::fromArray($v['list']),
    ]),
    'SPL structures' => function ($v) {
        [$heap, $queue, $storage] = [new SplMinHeap(), new SplQueue(), new SplObjectStorage()];
        array_map($heap->insert(...), $v['rows']);
        $storage[$queue] = $queue[] = $v['map'];

        return [$heap->top(), $storage, (new SplFileInfo($v['file']))->getBasename()];
    },
    'callbacks' => function ($v) {
        array_walk_recursive($v['rows'], fn (&$leaf) => $leaf .= '!');
        usort($v['list'], strcmp(...));
        uksort($v['map'], strcmp(...));

        return [$v, array_map($v['function'], $v['list']), call_user_func_array('max', $v['list'])];
    },
    'formats' => fn ($v) => [unserialize($v['serialized']), var_export($v, true), print_r($v, true),
        json_decode(json_encode($v, JSON_INVALID_UTF8_SUBSTITUTE)), filter_var_array($v['map']),
        (new DateTime($v['date'], new DateTimeZone($v['zone'])))->format($v['text'])],
    'collector' => function ($v) {
        $cycle = (object) $v;
        $cycle->self = $cycle;
        unset($cycle);

        return gc_collect_cycles() > 0;
    },
];

// Every function that only computes, with every pair of these parts and some triples.
$pure = '/^(array_(?!rand)|str(?!_shuffle|eam|totime|ftime|ptime)|substr|preg_(?!last)|ctype_|html|url|rawurl|base64|'
    . 'mb_(str|sub|conv.*case|check)|is_(numeric|callable|a$)|json_..code|(k|a|r|ar|kr|nat|natcase)?sort$|[lr]?trim$|'
    . '(current|key|next|prev|reset|end|count|in_array|min|max|implode|explode|v?sprintf|sscanf|md5|crc32|ucwords|'
    . 'ucfirst|lcfirst|nl2br|wordwrap|addslashes|addcslashes|serialize|settype|pathinfo|basename|dirname|parse_str|'
    . 'parse_url|http_build_query|levenshtein|similar_text|chunk_split|count_chars|bin2hex|intval)$)/';
$parts = ['list', 'map', 'empty', 'text', 'binary', 'letter', 'nothing', 'number', 'pattern'];
$calls = array_chunk($parts, 1);
foreach ($parts as $first => $one) {
    foreach ($parts as $second => $other) {
        array_push($calls, [$one, $other], [$one, $other, $parts[($first + 2 * $second) % count($parts)]]);
    }
}
$outcome = static function (Closure $operation, array $v): string {
    try {
        return serialize(@$operation($v));
    } catch (Throwable $error) {
        return 'thrown: ' . $error->getMessage();
    }
};
$operations = $language;
foreach (preg_grep($pure, get_defined_functions()['internal']) as $function) {
    $operations[$function] = fn ($v) => array_map(fn ($call) => $outcome(function ($v) use ($function, $call) {
        $arguments = array_map(fn ($part) => $v[$part], $call);
        $result = $function(...$arguments);

        // Beyond its sign, what memcmp() answers depends on the strings' addresses.
        return [preg_match('/cmp$|_compare$|coll$/', $function) ? $result <=> 0 : $result, $arguments];
    }, $v), $calls);
}

// Early releases of PHP 8.1 crash when it is given no pattern and any immutable array, a literal too.
if (PHP_VERSION_ID < 80200) {
    unset($operations['preg_replace_callback_array']);
}

$wrong = [];
foreach ($operations as $name => $operation) {
    // The same turn comes first, so that state such as strtok()'s is the same for both sides.
    [, $ofImage, $ofOrdinary] = array_map(fn ($v) => $outcome($operation, $v), [$sides[1], ...$sides]);
    if ($ofImage !== $ofOrdinary || ($name !== 'exceptions' && str_starts_with($ofImage, 'thrown'))) {
        $wrong[$name] = substr($ofImage, 0, 200);
    }
}

return [count($operations), $sides[0] === $sides[1] ? $wrong : ['the image has changed']];

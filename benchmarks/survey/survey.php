<?php

// `survey.php ROUND_MS LARDER [PEER…] -- [ROW…]`: has the workers that those shell commands start take turns, and
// prints a JSON line for each operation whose group or name contains one of the ROWs.

declare(strict_types=1);

namespace Larder\Survey;

use Larder\Bench\Output;

require __DIR__ . '/autoload.php';
require __DIR__ . '/../php/Output.php';

const ROUNDS = 7;

/** @var list<string> $argv */
$separator = (int) array_search('--', $argv, true);
$roundNs = (int) ((float) $argv[1] * 1e6);
$workers = array_map(static fn (string $line) => new WorkerProcess($line), array_slice($argv, 2, $separator - 2));
$output = new Output(array_slice($argv, $separator + 1));

foreach (array_filter($workers[0]->titles(), $output->wants(...)) as $title) {
    $sides = array_filter($workers, static fn (WorkerProcess $worker): bool => $worker->offers($title));
    $timings = [];
    foreach ($sides as $side => $worker) {
        $worker->time($title, intdiv($roundNs, 4));
        $timings[$side] = new Timings($worker->peerName($title));
    }
    for ($round = 0; $round < ROUNDS; ++$round) {
        foreach ($sides as $side => $worker) {
            $timings[$side]->addRound($worker->time($title, $roundNs));
        }
    }
    [$group, $name] = explode(': ', $title, 2);
    $row = ['name' => $name, 'unit' => 'ns'] + array_shift($timings)->fields('larder');
    usort($timings, static fn (Timings $a, Timings $b): int => $a->median() <=> $b->median());
    $peer = $timings === [] ? [] : ['peer_name' => $timings[0]->label] + $timings[0]->fields('peer');
    $output->write($group, $row + $peer);
}

<?php

declare(strict_types=1);

use Places\Search;

/**
 * @var Search $search
 * @var float $microseconds
 * @var array{
 *     rows: list<array{title: string, street: string, city: string, rate: int, reviews: int}>,
 *     total: int,
 *     facets: array<string, list<array{int|string, int}>>
 * } $page
 */

$text = static fn (int|string $value): string => htmlspecialchars((string) $value);
$option = static fn (int|string $value, string $label, string $chosen): string => sprintf(
    '<option value="%s"%s>%s</option>',
    $text($value),
    (string) $value === $chosen ? ' selected' : '',
    $text($label),
);
$pages = max(1, (int) ceil($page['total'] / Search::PAGE_SIZE));
?>
<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Places</title>
<link rel="stylesheet" href="style.css">
<link rel="icon" href="data:,">

<h1>Places</h1>

<form onchange="this.submit()">
    <label>Search
        <input type="search" name="q" value="<?= $text($search->get('q')) ?>" placeholder="mario roma">
    </label>
    <?php foreach (Search::DROPDOWNS as $field => $label) : ?>
        <?php $chosen = $search->get($field) ?>
        <?php $counts = array_column($page['facets'][$field], 1, 0) + ($chosen === '' ? [] : [$chosen => 0]) ?>
        <label><?= $label ?>
            <select name="<?= $field ?>">
                <option value="">All</option>
                <?php foreach ($counts as $value => $count) : ?>
                    <?= $option($value, "$value (" . number_format((int) $count) . ')', $chosen) ?>
                <?php endforeach ?>
            </select>
        </label>
    <?php endforeach ?>
    <label>Sort by
        <select name="sort">
            <?php foreach (Search::SORTS as $field => $label) : ?>
                <?= $option($field, $label, $search->sort) ?>
            <?php endforeach ?>
        </select>
    </label>
    <button>Search</button>
</form>

<p id="summary"><?= number_format($page['total']) ?> places found in <b><?= number_format($microseconds) ?> µs</b>,
    with the counts in the dropdowns</p>

<table>
    <tr><th>Name</th><th>Address</th><th>Stars</th><th>Reviews</th></tr>
    <?php foreach ($page['rows'] as $place) : ?>
        <tr class="place">
            <td><?= $text($place['title']) ?></td>
            <td><?= $text("{$place['street']}, {$place['city']}") ?></td>
            <td class="stars" aria-label="<?= $place['rate'] ?> of 5"><?= str_repeat('★', $place['rate']) ?></td>
            <td><?= number_format($place['reviews']) ?></td>
        </tr>
    <?php endforeach ?>
</table>

<nav>
    <?php if ($search->page > 1) : ?>
        <a rel="prev" href="<?= $text($search->linkTo(min($search->page - 1, $pages))) ?>">Previous</a>
    <?php endif ?>
    <span>Page <?= number_format($search->page) ?> of <?= number_format($pages) ?></span>
    <?php if ($search->page < $pages) : ?>
        <a rel="next" href="<?= $text($search->linkTo($search->page + 1)) ?>">Next</a>
    <?php endif ?>
</nav>
</html>

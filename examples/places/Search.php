<?php

declare(strict_types=1);

namespace Places;

use Larder\Query;

/** What the visitor asked for. */
final class Search
{
    public const PAGE_SIZE = 10;
    public const DROPDOWNS = ['kind' => 'Kind', 'city' => 'City', 'rate' => 'Stars'];
    public const SORTS = ['reviews' => 'Most reviewed', 'rate' => 'Best rated', 'title' => 'Name'];

    public readonly string $sort;
    public readonly int $page;

    /** @var array<array-key, string> */
    private readonly array $parameters;

    /** @param array<array-key, mixed> $parameters */
    public function __construct(array $parameters)
    {
        $this->parameters = array_filter($parameters, is_string(...));
        $this->sort = array_key_exists($this->get('sort'), self::SORTS) ? $this->get('sort') : 'reviews';
        $this->page = max(1, min((int) $this->get('page'), 1_000_000));
    }

    public function get(string $name): string
    {
        return trim($this->parameters[$name] ?? '');
    }

    public function apply(Query $query): Query
    {
        if ($this->get('q') !== '') {
            $query = $query->addCriteria(['title', 'street', 'city'], $this->get('q'), 'MATCH');
        }
        foreach (array_keys(self::DROPDOWNS) as $field) {
            if ($this->get($field) !== '') {
                $query = $query->addCriteria($field, $this->get($field));
            }
        }

        return $query
            ->orderBy($this->sort, $this->sort === 'title' ? 'ASC' : 'DESC')
            ->limit(($this->page - 1) * self::PAGE_SIZE, self::PAGE_SIZE);
    }

    public function linkTo(int $page): string
    {
        return '?' . http_build_query(['page' => $page] + $this->parameters);
    }
}

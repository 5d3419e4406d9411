<?php

declare(strict_types=1);

namespace Larder\InMemoryList;

use Larder\InMemoryList\Exceptions\ListDoesNotExistsException;
use Larder\InMemoryList\Exceptions\ListElementDoesNotExistsException;
use Larder\InMemoryList\Exceptions\MalformedParametersException;
use Larder\NotFoundException;
use Larder\RecordList;
use Larder\Store;
use Larder\TimeoutException;

/**
 * The client and the repository of mauretto78/in-memory-list, on Larder's lists.
 *
 * @phpstan-type Entry array{
 *     uuid: string, created_on: \DateTimeImmutable, size: int, chunks: int, chunk-size: int,
 *     headers: array<array-key, mixed>, ttl: int|null
 * }
 */
final class Client
{
    /** Keeps these lists apart from the store's others. */
    private const PREFIX = 'in-memory-list:';
    private const PARAMETERS = ['uuid', 'element-uuid', 'headers', 'chunk-size', 'ttl'];
    private const UPDATE_WAIT_SECONDS = 30;

    private readonly Store $store;

    /**
     * @param Store|string $driver A store. Any of the old drivers' names means the default store.
     * @param array<array-key, mixed> $parameters The old driver's, which are not needed.
     */
    public function __construct(private readonly Store|string $driver = 'larder', array $parameters = [])
    {
        $this->store = $driver instanceof Store ? $driver : Store::default();
    }

    public function getDriver(): string
    {
        return \is_string($this->driver) ? $this->driver : 'larder';
    }

    public function getRepository(): self
    {
        return $this;
    }

    /**
     * Makes a list, or replaces one atomically.
     *
     * @param iterable<mixed> $elements
     * @param array{
     *     uuid?: string|int, element-uuid?: string, headers?: array<array-key, mixed>, chunk-size?: int|string,
     *     ttl?: int|float|string
     * } $parameters
     * @return array<array-key, mixed> the elements, by uuid
     */
    public function create(iterable $elements, array $parameters = []): array
    {
        $unknown = implode(', ', array_diff(array_keys($parameters), self::PARAMETERS));
        if ($unknown !== '') {
            $known = implode(', ', self::PARAMETERS);

            throw new MalformedParametersException("Unknown parameter $unknown; the parameters are $known.");
        }

        return Elements::read($this->store->createList(
            self::name($parameters['uuid'] ?? bin2hex(random_bytes(16))),
            Elements::records($elements, $parameters['element-uuid'] ?? null),
            id: Elements::UUID,
            ttl: self::ttl($parameters['ttl'] ?? null),
            headers: $parameters['headers'] ?? [],
            chunkSize: (int) ($parameters['chunk-size'] ?? 1000),
        ));
    }

    /** @return array<array-key, mixed> the elements by uuid, or none if there is no such list */
    public function findListByUuid(string|int $listUuid): array
    {
        return $this->ask($listUuid, Elements::read(...)) ?? [];
    }

    /** Queries a list in place, which is far quicker than reading all of it first. */
    public function query(string|int $listUuid): QueryBuilder
    {
        return new QueryBuilder($this->store->list(self::name($listUuid)) ?? []);
    }

    /** Elements need no unserializing, so this returns its argument. */
    public function item(mixed $element): mixed
    {
        return $element;
    }

    public function exists(string|int $listUuid): bool
    {
        return $this->store->list(self::name($listUuid)) !== null;
    }

    public function existsListInIndex(string|int $listUuid): bool
    {
        return $this->exists($listUuid);
    }

    public function delete(string|int $listUuid): void
    {
        $this->store->list(self::name($listUuid))?->drop();
    }

    /** The index is the lists themselves, so this deletes the list. */
    public function removeListFromIndex(string|int $listUuid): void
    {
        $this->delete($listUuid);
    }

    /** Deletes every list that a client has made, and nothing else. */
    public function flush(): void
    {
        array_map($this->delete(...), array_keys($this->descriptions()));
    }

    public function existsElement(string|int $listUuid, string|int $elementUuid): bool
    {
        $uuid = Elements::normalize($elementUuid);

        return $this->ask($listUuid, static fn (RecordList $list): bool => $list->has($uuid)) ?? false;
    }

    public function findElement(string|int $listUuid, string|int $elementUuid): mixed
    {
        $uuid = Elements::normalize($elementUuid);
        /** @var array{element: mixed}|null $record */
        $record = $this->ask($listUuid, static fn (RecordList $list): mixed => $list->find($uuid));
        if ($record === null) {
            throw new ListElementDoesNotExistsException("The list $listUuid has no element $elementUuid.");
        }

        return $record[Elements::ELEMENT];
    }

    /** @throws \ValueError The uuid is taken. */
    public function pushElement(string|int $listUuid, string|int $elementUuid, mixed $data = []): void
    {
        $this->listToEdit($listUuid)->push(Elements::record(Elements::normalize($elementUuid), $data));
    }

    /** Merges fields into an array or a `stdClass`, and replaces any other element. */
    public function updateElement(string|int $listUuid, string|int $elementUuid, mixed $data): void
    {
        $list = $this->listToEdit($listUuid);
        // Without the lock, two processes that change different fields would lose one's change.
        $lock = [$list->name() . ':' . Elements::normalize($elementUuid), self::class];
        if (!$this->store->acquireLock($lock[0], $lock[1], wait: self::UPDATE_WAIT_SECONDS)) {
            throw new TimeoutException("A stopped process is updating the element $elementUuid; resume or kill it.");
        }
        try {
            $changes = [Elements::ELEMENT => self::merge($this->findElement($listUuid, $elementUuid), $data)];
            $list->update(Elements::normalize($elementUuid), $changes);
        } finally {
            $this->store->releaseLock($lock[0], $lock[1]);
        }
    }

    public function deleteElement(string|int $listUuid, string|int $elementUuid): void
    {
        $this->ask($listUuid, static fn (RecordList $list): bool => $list->remove(Elements::normalize($elementUuid)));
    }

    /** @return array<array-key, mixed> */
    public function getHeaders(string|int $listUuid): array
    {
        return $this->ask($listUuid, static fn (RecordList $list): array => $list->headers()) ?? [];
    }

    /** @return int the seconds left, or -1 if the list never expires or does not exist */
    public function getTtl(string|int $listUuid): int
    {
        return (int) ceil($this->ask($listUuid, static fn (RecordList $list): ?float => $list->ttl()) ?? -1.0);
    }

    /** Zero or less makes the list last for ever. */
    public function updateTtl(string|int $listUuid, int|float|string|null $ttl): void
    {
        $this->listToEdit($listUuid)->expire(self::ttl($ttl));
    }

    public function getCounter(string|int $listUuid): int
    {
        return $this->ask($listUuid, static fn (RecordList $list): int => $list->count()) ?? 0;
    }

    public function getChunkSize(string|int $listUuid): int
    {
        return (int) ($this->descriptions()[Elements::normalize($listUuid)]['chunk_size'] ?? 0);
    }

    public function getNumberOfChunks(string|int $listUuid): int
    {
        return (int) ($this->descriptions()[Elements::normalize($listUuid)]['chunks'] ?? 0);
    }

    /** @return array<array-key, mixed>|null every list's entry by its uuid; given a uuid, that entry or null */
    public function getIndex(string|int|null $listUuid = null): ?array
    {
        if ($listUuid === null) {
            return $this->getIndexInRangeDate();
        }
        $uuid = Elements::normalize($listUuid);
        $description = $this->descriptions()[$uuid] ?? null;

        return $description === null ? null : $this->entry($uuid, $description);
    }

    /** @return array<array-key, Entry> the entries of the lists created on those days, or between them */
    public function getIndexInRangeDate(?\DateTimeInterface $from = null, ?\DateTimeInterface $to = null): array
    {
        $index = [];
        foreach ($this->descriptions() as $uuid => $description) {
            $entry = $this->entry((string) $uuid, $description);
            $day = $entry['created_on']->format('Y-m-d');
            if ($day >= ($from?->format('Y-m-d') ?? $day) && $day <= ($to?->format('Y-m-d') ?? $day)) {
                $index[$uuid] = $entry;
            }
        }

        return $index;
    }

    /** @return array<string, int> */
    public function getStatistics(): array
    {
        return $this->store->stats();
    }

    private static function name(string|int $listUuid): string
    {
        return self::PREFIX . Elements::normalize($listUuid);
    }

    private static function ttl(int|float|string|null $ttl): ?float
    {
        if ($ttl !== null && !is_numeric($ttl)) {
            throw new MalformedParametersException("The ttl is \"$ttl\"; give a number of seconds.");
        }

        return (float) $ttl > 0 ? (float) $ttl : null;
    }

    private static function merge(mixed $element, mixed $data): mixed
    {
        if (!\is_array($data) && !$data instanceof \stdClass) {
            return $data;
        }

        return match (true) {
            \is_array($element) => array_replace($element, (array) $data),
            $element instanceof \stdClass => (object) array_replace((array) $element, (array) $data),
            \is_object($element) => throw new \ValueError('Fields cannot be merged into an entity; pass the entity.'),
            default => $data,
        };
    }

    /**
     * @template T
     * @param \Closure(RecordList): T $question
     * @return T|null null if the list is missing, or goes meanwhile
     */
    private function ask(string|int $listUuid, \Closure $question): mixed
    {
        try {
            $list = $this->store->list(self::name($listUuid));

            return $list === null ? null : $question($list);
        } catch (NotFoundException) {
            return null;
        }
    }

    private function listToEdit(string|int $listUuid): RecordList
    {
        return $this->store->list(self::name($listUuid))
            ?? throw new ListDoesNotExistsException("There is no list $listUuid; create it first.");
    }

    /** @return array<array-key, array<string, int|float|string|null>> by uuid */
    private function descriptions(): array
    {
        $descriptions = [];
        foreach ($this->store->lists() as $name => $description) {
            if (str_starts_with((string) $name, self::PREFIX)) {
                $descriptions[substr((string) $name, \strlen(self::PREFIX))] = $description;
            }
        }

        return $descriptions;
    }

    /**
     * @param array<string, int|float|string|null> $description
     * @return Entry
     */
    private function entry(string $uuid, array $description): array
    {
        $createdAt = intdiv((int) $description['created_at_ms'], 1000);

        return [
            'uuid' => $uuid,
            'created_on' => (new \DateTimeImmutable())->setTimestamp($createdAt),
            'size' => (int) $description['records'],
            'chunks' => (int) $description['chunks'],
            'chunk-size' => (int) $description['chunk_size'],
            'headers' => $this->getHeaders($uuid),
            'ttl' => $description['ttl'] === null ? null : (int) ceil((float) $description['ttl']),
        ];
    }
}

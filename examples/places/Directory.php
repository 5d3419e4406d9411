<?php

declare(strict_types=1);

namespace Places;

/** Stands in for the slow API from which a real application would load its list. */
final class Directory
{
    private const KINDS = ['Bar', 'Caffè', 'Enoteca', 'Gelateria', 'Osteria', 'Pizzeria', 'Ristorante', 'Trattoria'];
    private const NAMES = [
        'da Mario', 'da Niccolò', 'da Teresa', 'del Ponte', 'della Città', "dell'Orso", 'Il Girasole', 'La Lanterna',
        'Le Tre Sorelle', 'Luna & Stelle', 'Porta Nuova', 'Vecchio Mulino', 'Bella Vista', 'al Faro', 'San Marco',
    ];
    private const STREETS = ['Via Roma', 'Corso Italia', 'Piazza Dante', 'Via Verdi', 'Viale Europa', 'Via del Porto'];
    private const CITIES = [
        'Bari', 'Bologna', 'Cagliari', 'Cefalù', 'Firenze', 'Forlì', 'Genova', "L'Aquila", 'Milano', 'Napoli',
        'Palermo', 'Roma', 'Torino', 'Trieste', 'Venezia', 'Verona',
    ];

    /** @return \Generator<int, array<string, int|string>> */
    public static function load(): \Generator
    {
        for ($id = 1; $id <= 50_000; ++$id) {
            $kind = self::pick(self::KINDS, "kind $id");
            yield [
                'id' => $id,
                'title' => "$kind " . self::pick(self::NAMES, "name $id"),
                'kind' => $kind,
                'street' => self::pick(self::STREETS, "street $id") . ' ' . (1 + self::draw("number $id") % 200),
                'city' => self::pick(self::CITIES, "city $id"),
                'rate' => 1 + self::draw("rate $id") % 5,
                'reviews' => intdiv(2_000_000, 1000 + self::draw("reviews $id") % 99_000),
            ];
        }
    }

    /** @param non-empty-list<string> $choices */
    private static function pick(array $choices, string $seed): string
    {
        return $choices[self::draw($seed) % count($choices)];
    }

    /** Looks random, but is the same on every load. */
    private static function draw(string $seed): int
    {
        return (int) hexdec(hash('xxh32', $seed));
    }
}

<?php

declare(strict_types=1);

namespace Larder\Survey\Data;

/** Random data, in shapes that the other benchmarks do not use. */
final class Shapes
{
    private const WORDS = [
        'livrée', 'größe', 'доставка', 'подарок', 'παραγγελία', '注文', '配送料', 'الطلب', 'przesyłka', 'fragile', 'door',
        'mañana', 'ऑर्डर', '📦', 'invoice', 'før', 'teşekkürler', '반품', 'weekend', 'neighbour', 'colis', 'hàng',
    ];

    /** No two share a first letter, so that SQLite's order by bytes is also Larder's. */
    private const NAMES = ['Anaïs', 'Björn', 'Céline', 'Dörte', 'François', 'Inês', 'Jürgen', 'Noël', 'Søren', 'Zoë'];
    private const CITIES = [['PT', 38.7, -9.1], ['JP', 35.7, 139.7], ['GR', 38.0, 23.7], ['PL', 52.2, 21.0]];
    private const STATUSES = ['open', 'paid', 'packed', 'shipped', 'returned'];
    private const LABELS = ['gift', 'express', 'bulky', 'insured', 'chilled', 'trade'];

    /** @return iterable<list<string>> */
    public static function keys(): iterable
    {
        for ($number = 0; $number < max(Files::COUNTS); ++$number) {
            $path = sprintf('tenant-%02d/boutique-münchen/views/checkout/summary', $number % 100);

            yield ["$path/" . sha1((string) mt_rand()) . "/$number"];
        }
    }

    /** @return iterable<list<string>> shape, size and JSON */
    public static function values(): iterable
    {
        foreach (['small' => [1, 5, 5], 'usual' => [20, 200, 250], '10×' => [200, 2000, 2500]] as $size => $counts) {
            yield ['order', $size, Files::json(self::order(1, $counts[0]))];
            yield ['translations', $size, Files::json(self::translations($counts[1]))];
            yield ['text', $size, Files::json(self::text($counts[2]))];
        }
    }

    /** @return array<string, mixed> */
    public static function order(int $id, int $lines): array
    {
        [$country, $lat, $lng] = self::any(self::CITIES);
        $line = static fn (): array => [
            'sku' => sprintf('SKU-%06X', mt_rand(0, 0xFFFFFF)),
            'name' => self::text(3),
            'quantity' => mt_rand(1, 9),
            'cents' => mt_rand(99, 40_000),
        ];

        return [
            'id' => $id,
            'customer' => self::any(self::NAMES) . ' ' . self::any(self::NAMES) . ' ' . mt_rand(1000, 9999),
            'country' => $country,
            'status' => self::any(self::STATUSES),
            'total' => mt_rand(100, 500_000),
            'placed' => gmdate('Y-m-d H:i:s', mt_rand(1_704_067_200, 1_767_225_599)),
            'note' => self::text(mt_rand(2, 8)),
            'lat' => round($lat + mt_rand(1, 900) / 1e4, 4),
            'lng' => round($lng + mt_rand(1, 900) / 1e4, 4),
            'labels' => array_slice(self::LABELS, mt_rand(0, 5), mt_rand(0, 2)),
            'lines' => array_map($line, range(1, $lines)),
        ];
    }

    /** @return array<string, string> */
    private static function translations(int $count): array
    {
        $messages = [];
        while (count($messages) < $count) {
            $key = sprintf('checkout.%s.%s.message_%x', self::any(self::STATUSES), self::any(self::LABELS), mt_rand());
            $messages[$key] = self::text(mt_rand(1, 9));
        }

        return $messages;
    }

    private static function text(int $words): string
    {
        return implode(' ', array_map(static fn (): string => self::any(self::WORDS), range(1, $words)));
    }

    /**
     * @template T
     * @param list<T> $choices
     * @return T
     */
    private static function any(array $choices): mixed
    {
        return $choices[mt_rand(0, count($choices) - 1)];
    }
}

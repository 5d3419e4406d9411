<?php

declare(strict_types=1);

namespace Larder\Tests\Support;

/** One request to PHP-FPM, as a web server would make it. It is sent at once; the answer can be read later. */
final class FastCgiRequest
{
    private const BEGIN = 1;
    private const END = 3;
    private const PARAMETERS = 4;
    private const INPUT = 5;
    private const OUTPUT = 6;
    private const RESPONDER = 1;

    /** @var resource */
    public readonly mixed $socket;

    public function __construct(string $socketPath, string $script, string $query)
    {
        $this->socket = stream_socket_client("unix://$socketPath");
        stream_set_timeout($this->socket, Process::PATIENCE_SECONDS);
        $variables = ['REQUEST_METHOD' => 'GET', 'SCRIPT_FILENAME' => $script, 'QUERY_STRING' => $query];
        $parameters = '';
        foreach ($variables as $name => $value) {
            $parameters .= pack('NN', strlen($name) | 1 << 31, strlen($value) | 1 << 31) . $name . $value;
        }
        fwrite($this->socket, self::record(self::BEGIN, pack('nx6', self::RESPONDER))
            . self::record(self::PARAMETERS, $parameters) . self::record(self::PARAMETERS) . self::record(self::INPUT));
    }

    /** The response without its headers, or null if the worker died first. */
    public function body(): ?string
    {
        // A worker's death resets the connection, which is an answer here and needs no notice.
        $records = (string) @stream_get_contents($this->socket);
        if (stream_get_meta_data($this->socket)['timed_out']) {
            throw new \RuntimeException('PHP-FPM did not answer in time.');
        }
        $output = '';
        for ($at = 0; $at + 8 <= strlen($records); $at += 8 + $length + $padding) {
            [$type, $length, $padding] = array_values(unpack('x/Ctype/x2/nlength/Cpadding', $records, $at));
            if ($type === self::END) {
                return explode("\r\n\r\n", $output, 2)[1] ?? '';
            }
            $output .= $type === self::OUTPUT ? substr($records, $at + 8, $length) : '';
        }

        return null;
    }

    private static function record(int $type, string $content = ''): string
    {
        return pack('CCnnx2', 1, $type, 1, strlen($content)) . $content;
    }
}

<?php

declare(strict_types=1);

namespace Larder\Tests\Support;

/** Headless Chromium, driven through ChromeDriver. */
final class Browser
{
    private readonly Process $driver;
    private string $url;

    public function __construct()
    {
        $this->driver = new Process(['chromedriver', '--port=0']);
        do {
            $line = $this->driver->readLine();
        } while (!preg_match('/successfully on port (\d+)/', $line, $match));
        $this->url = "http://127.0.0.1:$match[1]/session";

        $flags = ['--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--disable-sync'];
        array_push($flags, '--disable-background-networking', '--disable-component-update');
        if (posix_geteuid() === 0) {
            $flags[] = '--no-sandbox';
        }
        $capabilities = ['alwaysMatch' => ['goog:chromeOptions' => ['args' => $flags]]];
        $this->url .= '/' . $this->send('POST', '', ['capabilities' => $capabilities])['sessionId'];
    }

    public function close(): void
    {
        $this->send('DELETE', '');
        $this->driver->kill();
    }

    public function open(string $url): void
    {
        $this->send('POST', '/url', ['url' => $url]);
    }

    public function press(string $selector): void
    {
        $this->send('POST', $this->element($selector) . '/click');
    }

    public function type(string $selector, string $text): void
    {
        $this->send('POST', $this->element($selector) . '/value', ['text' => $text]);
    }

    /** Clicks something that loads another page. */
    public function click(string $selector): void
    {
        $this->loading(fn () => $this->press($selector));
    }

    /** Types into a field, and presses Enter. */
    public function enter(string $selector, string $text): void
    {
        $this->loading(fn () => $this->type($selector, "$text\u{E007}"));
    }

    /** @return list<string> */
    public function texts(string $selector): array
    {
        return $this->evaluate('[...document.querySelectorAll(arguments[0])].map(e=>e.textContent.trim())', $selector);
    }

    public function evaluate(string $expression, string ...$arguments): mixed
    {
        return $this->send('POST', '/execute/sync', ['script' => "return $expression", 'args' => $arguments]);
    }

    private function loading(\Closure $action): void
    {
        $before = $this->evaluate('location.href');
        $action();
        $loaded = 'location.href !== arguments[0] && document.readyState === "complete"';
        Process::waitUntil('the next page has loaded', function () use ($loaded, $before): bool {
            try {
                return $this->evaluate($loaded, $before);
            } catch (\RuntimeException) {
                // The old page went away in the middle of the question.
                return false;
            }
        });
    }

    private function element(string $selector): string
    {
        $found = $this->send('POST', '/element', ['using' => 'css selector', 'value' => $selector]);

        return '/element/' . current($found);
    }

    private function send(string $method, string $path, array $body = []): mixed
    {
        $response = fopen($this->url . $path, 'r', context: stream_context_create(['http' => [
            'method' => $method,
            'header' => 'Content-Type: application/json',
            'content' => json_encode((object) $body),
            'ignore_errors' => true,
            'timeout' => Process::PATIENCE_SECONDS,
        ]]));
        // ChromeDriver keeps the connection open, so read no further than the body.
        $headers = implode("\n", stream_get_meta_data($response)['wrapper_data']);
        preg_match('/^Content-Length: *(\d+)/mi', $headers, $length);
        $value = json_decode(stream_get_contents($response, (int) $length[1]), true)['value'];

        return isset($value['error']) ? throw new \RuntimeException("ChromeDriver: {$value['message']}") : $value;
    }
}

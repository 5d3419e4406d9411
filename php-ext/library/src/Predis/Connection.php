<?php

declare(strict_types=1);

namespace Larder\Predis;

use Larder\Connection as StoreConnection;
use Larder\Exception;
use Larder\Store;
use Predis\Command\CommandInterface;
use Predis\Connection\ConnectionException;
use Predis\Connection\NodeConnectionInterface;
use Predis\Connection\Parameters;
use Predis\Connection\ParametersInterface;
use Predis\Response\Error;
use Predis\Response\ServerException;
use Predis\Response\Status;

/**
 * Runs a Predis client's commands on a store: `new Predis\Client(new Connection($store))`.
 */
final class Connection implements NodeConnectionInterface
{
    private readonly Store $store;
    private readonly ParametersInterface $parameters;
    private readonly \Closure $status;
    private readonly \Closure $error;
    private ?StoreConnection $connection = null;

    /** @var list<CommandInterface> */
    private array $connectCommands = [];

    /** @var \SplQueue<mixed> the replies that a pipeline has yet to read */
    private \SplQueue $replies;

    /** Without a store, it uses the one that php.ini describes. */
    public function __construct(?Store $store = null)
    {
        $this->store = $store ?? Store::default();
        $this->parameters = new Parameters(['scheme' => 'larder', 'host' => 'larder', 'port' => 0]);
        $this->status = Status::get(...);
        $this->error = static fn (string $message): Error => new Error($message);
        $this->replies = new \SplQueue();
    }

    public function connect(): void
    {
        $this->getResource();
    }

    /** As with a server, an open transaction and its watches end. */
    public function disconnect(): void
    {
        $this->connection = null;
        $this->replies = new \SplQueue();
    }

    public function isConnected(): bool
    {
        return $this->connection !== null;
    }

    public function executeCommand(CommandInterface $command): mixed
    {
        return $this->send($command->getId(), $command->getArguments());
    }

    /** The command runs at once, since a fire-and-forget pipeline never reads. */
    public function writeRequest(CommandInterface $command): void
    {
        $this->replies->enqueue($this->executeCommand($command));
    }

    /** Predis 3 sends a pipeline in Redis's wire format: for each command a count, then each word's length and bytes. */
    public function write(string $buffer): void
    {
        $at = 0;
        $number = static function () use ($buffer, &$at): int {
            $line = substr($buffer, $at, strcspn($buffer, "\r", $at));
            $at += \strlen($line) + 2;

            return (int) substr($line, 1);
        };
        while ($at < \strlen($buffer)) {
            $words = [];
            for ($left = $number(); $left > 0; --$left) {
                $length = $number();
                $words[] = substr($buffer, $at, $length);
                $at += $length + 2;
            }
            $this->replies->enqueue($this->send(array_shift($words) ?? '', $words));
        }
    }

    public function readResponse(CommandInterface $command): mixed
    {
        return $this->read();
    }

    public function read(): mixed
    {
        return $this->hasDataToRead()
            ? $this->replies->dequeue()
            : throw new ConnectionException($this, 'No command awaits a reply, and a store sends nothing unasked.');
    }

    public function hasDataToRead(): bool
    {
        return !$this->replies->isEmpty();
    }

    public function addConnectCommand(CommandInterface $command): void
    {
        $this->connectCommands[] = $command;
    }

    public function getResource(): StoreConnection
    {
        if ($this->connection !== null) {
            return $this->connection;
        }
        $connection = $this->connection = $this->store->structures()->connect();
        foreach ($this->connectCommands as $command) {
            /** @var mixed $reply */
            $reply = $this->executeCommand($command);
            if ($reply instanceof Error) {
                $this->fail(new ServerException($reply->getMessage()));
            }
        }

        return $connection;
    }

    public function getParameters(): ParametersInterface
    {
        return $this->parameters;
    }

    public function getClientId(): ?int
    {
        return null;
    }

    public function __toString(): string
    {
        return 'larder';
    }

    /** @param array<mixed> $arguments */
    private function send(string $command, array $arguments): mixed
    {
        try {
            return ($this->connection ?? $this->getResource())->send($command, $arguments, $this->status, $this->error);
        } catch (Exception $failure) {
            $this->fail($failure);
        } catch (\Throwable $interruption) {
            // Otherwise the next pipeline would read the replies that this one leaves.
            $this->disconnect();

            throw $interruption;
        }
    }

    private function fail(\Exception $cause): never
    {
        $this->disconnect();

        throw new ConnectionException($this, $cause->getMessage(), 0, $cause);
    }
}

<?php

declare(strict_types=1);

namespace Larder\Tests;

use Larder\Tests\Support\TestCase;

final class StubTest extends TestCase
{
    /** Describes the classes in the Larder namespace, whether the stub or the extension declared them. */
    private const DESCRIBE = <<<'PHP'
        $parameter = fn ($p) => [
            "{$p->getType()} {$p->name}",
            $p->isPassedByReference(),
            $p->isDefaultValueAvailable() ? [$p->getDefaultValue()] : $p->isVariadic(),
        ];
        $api = [];
        foreach (preg_grep('/^Larder/', get_declared_classes()) as $name) {
            $class = new ReflectionClass($name);
            $api[$name] = [$class->getModifiers(), get_parent_class($name), $class->getConstants()];
            foreach (array_filter($class->getMethods(), fn ($method) => $method->class === $name) as $method) {
                $parameters = array_map($parameter, $method->getParameters());
                $api["$name::$method->name"] = [$method->getModifiers(), $parameters, "{$method->getReturnType()}"];
            }
        }
        ksort($api);
        return $api;
        PHP;

    public function testTheStubDeclaresExactlyWhatTheExtensionDoes(): void
    {
        $stubs = var_export(glob(__DIR__ . '/../stubs/*.php'), true);
        $require = "foreach ($stubs as \$stub) { require \$stub; }";
        $stub = $this->evaluate($require . self::DESCRIBE, ['extension' => null]);

        self::assertArrayHasKey('Larder\Store::get', $stub);
        self::assertSame($stub, $this->evaluate(self::DESCRIBE));
    }
}

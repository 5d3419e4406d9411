<?xml version="1.0"?>
<ruleset name="Larder">
    <file>benchmarks</file>
    <file>cli</file>
    <file>examples</file>
    <file>php-ext</file>
    <file>scripts</file>
    <file>tests</file>
    <arg name="extensions" value="php"/>
    <arg value="s"/>

    <rule ref="PSR12"/>

    <!-- A stub declares a whole extension, under the names that it has. -->
    <rule ref="PSR1.Classes.ClassDeclaration">
        <exclude-pattern>php-ext/stubs/*</exclude-pattern>
    </rule>

    <!-- Its generated methods have one line each. -->
    <rule ref="Generic.Files.LineLength">
        <exclude-pattern>php-ext/stubs/structures.stub.php</exclude-pattern>
    </rule>

    <!-- They have Redis's names. -->
    <rule ref="PSR1.Methods.CamelCapsMethodName">
        <exclude-pattern>php-ext/stubs/structures.stub.php</exclude-pattern>
    </rule>
</ruleset>

#!/usr/bin/env bash
# Composer, from a local repository. Debian's packages stand in for the library's dependencies.
source "$(dirname "$0")/../support.sh"

export COMPOSER_HOME=$HERE/home COMPOSER_DISABLE_NETWORK=1 COMPOSER_ALLOW_SUPERUSER=1 COMPOSER_NO_INTERACTION=1
mkdir repository ini
cp "$PACKAGES"/larder-library-*.zip repository
cat >composer.json <<JSON
{
    "repositories": [{"packagist.org": false}, {"type": "artifact", "url": "repository"}],
    "replace": {"psr/cache": "*", "psr/log": "*", "symfony/cache": "*"},
    "autoload": {"files": ["debian.php"]}
}
JSON
echo "<?php require 'Symfony/Component/Cache/autoload.php';" >debian.php

quietly composer validate --no-check-publish "$ROOT/composer.json"
expect_refusal ext-larder composer require --no-audit 'larder/library:*'

printf '%s\n' "extension=$DIST/larder.so" larder.apcu=0 >ini/larder.ini
export PHP_INI_SCAN_DIR=:$HERE/ini
quietly composer require --no-audit 'larder/library:*'
works php "$WORK/library.php"

# From a clone.
rm -r vendor composer.lock repository/*
quietly composer config repositories.larder path "$REPOSITORY/php-ext/library"
quietly composer require --no-audit 'larder/library:@dev'
expect 'run 3: Mario' php "$WORK/library.php" "$NAME" "$STORES"

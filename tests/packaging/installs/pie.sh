#!/usr/bin/env bash
# The compiled extension has the name and the contents that PIE looks for.
source "$(dirname "$0")/../support.sh"

# shellcheck disable=SC2016 # PHP expands these
name=$(php -n -d "extension=$DIST/larder.so" -r 'printf("php_larder-v%s_php%s-%s-linux-glibc-%s.zip", phpversion("larder"),
    substr(PHP_VERSION, 0, 3), str_replace("aarch64", "arm64", php_uname("m")), PHP_ZTS ? "zts" : "nts");')

# Of Composer's platform packages PIE knows only these, and refuses a package that needs another, such as php-64bit.
expect '[]' php -r 'echo json_encode(preg_grep("/^(php$|ext-|lib-)/",
    array_keys(json_decode(file_get_contents(getenv("ROOT") . "/composer.json"), true)["require"]), PREG_GREP_INVERT));'

unzip -q "$PACKAGES/$name"
extension_works "$HERE/larder.so"

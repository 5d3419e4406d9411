# shellcheck shell=bash
# Building and testing the extension, for the PHP on PATH and for other versions.
source scripts/lib/debian.sh

# build_extension_for NAME PHP PHP_CONFIG: sets LARDER_SO to a build for that PHP.
# The test profile has debug assertions, and shares every dependency with `cargo test`.
build_extension_for() {
    unset APCU_SO # built for the PHP on PATH
    export LARDER_SO=$ROOT/target/php/$1/larder.so
    PHP=$2 PHP_CONFIG=$3 cargo build --locked --profile test --package larder-php
    publish "$TARGET/debug/liblarder_php.so" "$LARDER_SO"
}

# php_tests PHP [PHPUNIT_ARGUMENT…]: runs php-ext/tests, without the php.ini that may load the real APCu.
php_tests() {
    local php=$1 folder extension options=()
    folder=$("$php" -n -r 'echo rtrim(PHP_EXTENSION_DIR);')
    for extension in ctype dom iconv intl mbstring phar posix tokenizer xml xmlwriter; do
        [[ -e $folder/$extension.so ]] && options+=("-dextension=$extension")
    done
    "$php" -n "${options[@]}" "-dextension=$LARDER_SO" -dapc.enable_cli=1 -dmemory_limit=1G php-ext/tests/run.php "${@:2}"
}

# apcu_tests PHP PHP_CONFIG SOURCE: runs the .phpt files of APCu's source folder, less those that we exclude.
apcu_tests() (
    local php=$1 copy name reason version
    copy=$(mktemp -d)
    trap 'rm -rf "$copy"' EXIT
    cp -r "$3/tests" "$copy"
    version=$("$php" -n -r 'echo PHP_MAJOR_VERSION, ".", PHP_MINOR_VERSION;')
    while read -r name reason; do
        name=${name%"@$version"}
        [[ -e $copy/tests/$name ]] || continue
        echo "EXCLUDED $name: $reason"
        rm "$copy/tests/$name"
    done <php-ext/tests/apcu-exclusions.txt
    # The tests that start web servers look for the extension here.
    publish "$LARDER_SO" "$copy/modules/apcu.so"
    # Otherwise every test would skip itself, and the run would pass.
    "$php" -n -d "extension=$LARDER_SO" --ri apcu >/dev/null || die "$LARDER_SO does not load as APCu."
    # PHP's test runner writes beside itself, which only root may do where it is installed.
    find "$("$2" --prefix)/lib/php" -name run-tests.php -exec cp {} "$copy" \; -quit
    # Those servers listen on fixed ports, hence the lock.
    NO_INTERACTION=1 TEST_PHP_EXECUTABLE=$php flock --close "$CACHE" "$php" -n "$copy/run-tests.php" \
        -n -d "extension=$LARDER_SO" -q -j4 --show-diff --no-color "$copy/tests" |
        tr '\r' '\n' | sed -E '/^(TEST |PASS |={9}|-{9}| *$)/d'
)

# test_other_php NAME PREFIX [PHPUNIT_ARGUMENT…]: both suites, on the PHP installed under PREFIX.
test_other_php() {
    build_extension_for "$1" "$2/bin/php" "$2/bin/php-config"
    # The PHP on PATH is the second version that shares a store with this one.
    OTHER_PHP=$(command -v php) OTHER_LARDER_SO=$DIST/larder.so php_tests "$2/bin/php" "${@:3}"
    apcu_tests "$2/bin/php" "$2/bin/php-config" "$(apcu_source)"
}

# shellcheck disable=SC2120 # the argument is optional
# apcu_source [RELEASE]: prints the folder of APCu's source, which is Debian's unless APCU_SOURCE names one.
apcu_source() {
    local folder
    [[ ${APCU_SOURCE:-} ]] && echo "$APCU_SOURCE" && return
    folder=$(debian_source php-apcu "${1:-}")
    echo "$folder"/apcu-5*
}

# shellcheck disable=SC2120 # the argument is optional
# symfony_source [RELEASE]: prints the folder of Debian's source of Symfony, which has the tests that its packages lack.
symfony_source() {
    local folder
    folder=$(debian_source symfony "${1:-}")
    echo "$folder"/symfony-*
}

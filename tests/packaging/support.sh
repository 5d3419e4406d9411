# shellcheck shell=bash
# What each installation starts from. scripts/suites/extra/packaging sets $SCRATCH, $STORES, $PACKAGES and $REPOSITORY.
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/common.sh"

WORK=$ROOT/tests/packaging/work
NAME=$(basename "$0" .sh)
HERE=$SCRATCH/$NAME
export WORK
mkdir "$HERE"
cd "$HERE"

# expect TEXT COMMAND…: it must succeed, and print just that.
expect() {
    local output
    output=$("${@:2}")
    [[ $output == "$1" ]] || die "'${*:2}' printed '$output', and should have printed '$1'."
}

# expect_refusal TEXT COMMAND…: it must fail, with that text in its output.
expect_refusal() {
    local output
    ! output=$("${@:2}" 2>&1) || die "'${*:2}' should have failed."
    [[ $output == *"$1"* ]] || die "'${*:2}' failed without saying '$1': $output"
}

# works COMMAND…: each program of work/ counts its runs, so a second run must find the first one's store.
works() {
    expect 'run 1: Mario' "$@" "$NAME" "$STORES"
    expect 'run 2: Mario' "$@" "$NAME" "$STORES"
}

extension_works() { works php -n -d "extension=$1" -d apc.enable_cli=1 "$WORK/extension.php"; }

# Runs it where compiling Larder fails.
without_rust() { CARGO=$HERE/no-cargo "$@"; }

# shellcheck shell=bash
# Sourced first by every script: strict mode, the checkout as working folder, and small helpers.
set -euo pipefail
shopt -s inherit_errexit nullglob

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# Toolchains and other projects' suites live outside the checkout, so that every clone reuses them.
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/larder
TARGET=${CARGO_TARGET_DIR:-$ROOT/target}
DIST=$ROOT/target/dist
SKIPPED=77
DYLIB=so
[[ $OSTYPE != darwin* ]] || DYLIB=dylib
# Built together, the products share the engine's compilation and link side by side.
TOGETHER=()
[[ ! ${BUILD_TOGETHER:-} || ${CONDA_RUBY:-} ]] || TOGETHER=(--package=larder-{c,cli,php,ruby})
export TOGETHER ROOT CACHE TARGET DIST DYLIB
cd "$ROOT"

say() { printf '==> %s\n' "$*" >&2; }

die() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

# Ends a suite that cannot run on this machine.
skip() {
    say "Skipped: $*"
    exit "$SKIPPED"
}

# Prints the comment at the top of the running script.
usage() { sed -En '/^# (Packages|Builds):/d; 2,/^[^#]/s/^# ?//p' "$ROOT/scripts/${0##*/}"; }

as_root() {
    if ((EUID == 0)); then
        "$@"
    else
        command -v sudo >/dev/null || die "this needs root, and sudo is missing. Run it as root: $*"
        sudo "$@"
    fi
}

# cached NAME COMMAND…: fills $CACHE/NAME by running `COMMAND… FOLDER`, unless an earlier run finished.
cached() {
    local folder=$CACHE/$1
    shift
    mkdir -p "$CACHE"
    (
        flock 9
        if [[ ! -e $folder/.complete ]]; then
            rm -rf --one-file-system "$folder"
            "$@" "$folder" >&2 9>&-
            touch "$folder/.complete"
        fi
    ) 9>"$folder.lock"
}

# publish FILE DESTINATION: replaces by renaming, since a running process may have the old file mapped.
publish() {
    mkdir -p "$(dirname "$2")"
    cmp -s "$1" "$2" && return
    cp "$1" "$2.$$"
    mv -f "$2.$$" "$2"
}

# Prints some of the processor cores that this script may use, among them the first and the last.
cores() { taskset --cpu-list --pid $$ | sed 's/.*: //' | grep -Eo '[0-9]+'; }

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) && return
    printf '%s\n' "$output" >&2
    return 1
}

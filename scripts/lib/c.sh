# shellcheck shell=bash
# Compiling C against target/dist, as a user would.
export PKG_CONFIG_PATH=$DIST
C_FLAGS=(-std=c11 -D_POSIX_C_SOURCE=200809L -g -O2 -Wall -Wextra -Wpedantic -Wconversion -Werror)

# compile_c PROGRAM ARGUMENT…: links to the shared library.
compile_c() {
    local flags
    read -ra flags < <(pkg-config --cflags --libs larder)
    cc "${C_FLAGS[@]}" -o "$@" "${flags[@]}" "-Wl,-rpath,$DIST"
}

# Sets $SCRATCH to a folder that goes when the script ends, and $STORES to one in memory.
make_scratch() {
    SCRATCH=$(mktemp -d)
    STORES=$(mktemp -d -p /dev/shm larder-test.XXXXXX)
    trap 'rm -rf "$SCRATCH" "$STORES"' EXIT
}

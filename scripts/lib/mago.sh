# shellcheck shell=bash
# Mago, the PHP type checker. Later versions need a compiler newer than Rust 1.95.

MAGO_VERSION=1.29.0

need_mago() {
    cached "mago-$MAGO_VERSION" build_mago
    PATH=$CACHE/mago-$MAGO_VERSION/bin:$PATH
}

# Unoptimized: it compiles several times sooner, and has only a few files to check.
build_mago() {
    say "Compiling mago $MAGO_VERSION into $1 (a few minutes, once)"
    CARGO_PROFILE_DEV_DEBUG=false CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_INCREMENTAL=0 \
        quietly cargo install mago --version "$MAGO_VERSION" --locked --debug --root "$1"
}

#!/usr/bin/env bash
# `cargo install --git`, and what the crates hold.
source "$(dirname "$0")/../support.sh"

# Cargo keeps its clones beside the downloaded crates, under the repository's name, which is unique.
trap 'rm -rf "${CARGO_HOME:-$HOME/.cargo}"/git/{db,checkouts}/"${REPOSITORY##*/}"-*' EXIT
cargo install --locked --git "file://$REPOSITORY" larder-cli --root "$HERE" \
    --profile "$LARDER_PROFILE" --config "$SCRATCH/.cargo/config.toml" 2>log || die "$(<log)"
expect 2 grep -cE 'Compiling larder(-cli)? ' log

export LARDER_STORE=$NAME LARDER_DIRECTORY=$STORES
printf '%s\n' id,name,age 1,Mario,40 2,Ann,9 >people.csv
quietly bin/larder create --size 16M --owner "$(id -un)"
quietly bin/larder list import people people.csv --id id
bin/larder list query people --where 'age > 18' >adults
expect 1 grep -cE 'Mario|Ann' adults

for crate in core:larder cli:larder-cli; do
    tar --extract --file "$PACKAGES/${crate#*:}-$VERSION.crate"
    diff --recursive "$ROOT/${crate%:*}/src" "${crate#*:}-$VERSION/src"
    cmp "$ROOT/LICENSE" "${crate#*:}-$VERSION/LICENSE"
done

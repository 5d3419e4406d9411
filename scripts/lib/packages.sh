# shellcheck shell=bash
# Making packages. Each is put together in $STAGE, which goes when the script ends, and is left in $PACKAGES.

PACKAGES=${PACKAGES:-$ROOT/target/packages}
VERSION=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
STAGE=$(mktemp -d)
export PACKAGES VERSION
trap 'rm -rf "$STAGE"' EXIT
mkdir -p "$PACKAGES"

# copy_sources FOLDER PATHSPEC…: copies the files that git does not ignore, whether or not this is a clone.
copy_sources() (
    index=$(mktemp -d)
    trap 'rm -rf "$index"' EXIT
    git init --quiet --bare "$index"
    mkdir -p "$1"
    git --git-dir="$index" --work-tree=. ls-files -z --others --exclude-standard -- "${@:2}" |
        tar --create --dereference --null --files-from=- --file=- | tar --extract --file=- --directory="$1"
)

# make_workspace FOLDER MEMBER: adds the engine, and makes the two a Cargo workspace with our locked versions.
make_workspace() {
    copy_sources "$1" core .cargo Cargo.lock LICENSE
    MEMBER=$2 perl -0pe 's/^members = \[.*?\]/members = ["core", "$ENV{MEMBER}"]/ms; s/^(#[^\n]*\n)*default-members = \[.*?\]\n//ms' \
        Cargo.toml >"$1/Cargo.toml"
    # Drops what only the other crates need, and changes no version.
    (cd "$1" && cargo update --workspace --quiet)
}

# Prints Rust's name for this machine, such as x86_64-unknown-linux-gnu.
host_triple() { rustc --version --verbose | sed -n 's/^host: //p'; }

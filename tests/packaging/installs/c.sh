#!/usr/bin/env bash
# A C program through pkg-config: after `make install` by way of DESTDIR, and from the unpacked archive.
source "$(dirname "$0")/../support.sh"

# greets PROGRAM
greets() {
    local store=$NAME-$((++programs))
    expect 'Hello, visitor 1' "$1" "$store" "directory=$STORES" size=16M
    expect 'Welcome back, visitor 2' "$1" "$store" "directory=$STORES" size=16M
    expect 2 "$prefix/bin/larder" --store "$store" --directory "$STORES" get visits
}

# links LIBDIR: to each of the two libraries there.
links() {
    local flags
    export PKG_CONFIG_LIBDIR=$1/pkgconfig
    expect "$VERSION" pkg-config --modversion larder
    read -ra flags < <(pkg-config --cflags --libs --static larder)
    cc "$ROOT/examples/c/visits.c" "${flags[@]/#-llarder/-l:liblarder.a}" -o static
    greets ./static

    read -ra flags < <(pkg-config --cflags --libs larder)
    cc "$ROOT/examples/c/visits.c" "${flags[@]}" -o shared
    # A program needs only the versioned name.
    rm "$1/liblarder.so"
    LD_LIBRARY_PATH=$1 greets ./shared
}

programs=0 prefix=$HERE/prefix
make=(make -C "$ROOT/c-api" LARDER_PROFILE=release CARGO=false "PREFIX=$prefix" "LIBDIR=$prefix/lib64")
quietly "${make[@]}" install "DESTDIR=$HERE/staged"
[[ ! -e $prefix ]] || die "make install wrote outside DESTDIR."
mv "$HERE/staged$prefix" "$prefix"
links "$prefix/lib64"
quietly "${make[@]}" uninstall
expect '' find "$prefix" ! -type d

prefix=$HERE/unpacked
mkdir "$prefix"
tar --extract --file "$PACKAGES"/larder-*.tar.gz --directory "$prefix" --strip-components=1
links "$prefix/lib"

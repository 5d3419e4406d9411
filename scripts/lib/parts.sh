# shellcheck shell=bash
# Builds, packages, suites and benchmarks are "parts": one executable file each. A part may declare
#   # Packages: the Debian packages that it needs
#   # Builds: the files of scripts/builds/ that must run first
source scripts/lib/debian.sh

# Prints the executable files directly inside the given folders.
parts_in() { find "$@" -maxdepth 1 -type f -perm -u+x | LC_ALL=C sort -t/ -k4,4 -k3,3; }

# part_named NAME FOLDER…
part_named() {
    local name=$1 part
    shift
    for part in $(parts_in "$@"); do
        [[ ${part##*/} == "$name" ]] && echo "$part" && return
    done
    die "there is no '$name'. Choose from: $(parts_in "$@" | sed 's|.*/||' | xargs)"
}

# declared FIELD PART…: prints each word that the parts declare under FIELD, once.
declared() { sed -n "s/^# $1: //p" "${@:2}" /dev/null | xargs -rn1 | sort -u; }

install_for() {
    local builds packages
    command -v cargo >/dev/null || die "cargo is not on PATH. Install Rust, for example with rustup."
    mapfile -t builds < <(declared Builds "$@" | sed 's|^|scripts/builds/|')
    mapfile -t packages < <(declared Packages "$@" "${builds[@]}")
    need_packages "${packages[@]}"
}

build_for() {
    local build
    for build in $(declared Builds "$@"); do
        "scripts/builds/$build" >&2 || return
    done
}

# shellcheck shell=bash
# Debian 13 in a folder, for newer PHP, Ruby and frameworks than the host has. Needs root and debootstrap.
source scripts/lib/debian.sh

DEBIAN13=$CACHE/debian13

# debian13_packages PACKAGE…: creates the folder if need be, and installs what it lacks.
debian13_packages() {
    ((EUID == 0)) || skip "running Debian 13 in a folder needs root."
    unshare --mount true 2>/dev/null || skip "running Debian 13 in a folder needs mount namespaces."
    cached debian13 bootstrap_debian13
    (
        flock 9
        mapfile -t missing < <(missing_packages "$DEBIAN13" "$@")
        ((${#missing[@]})) || exit 0
        say "Installing in $DEBIAN13: ${missing[*]}"
        quietly debian13_run "${APT_GET[@]}" update
        quietly debian13_run "${APT_GET[@]}" install -y --no-install-recommends "${missing[@]}"
    ) 9>"$DEBIAN13.lock"
}

bootstrap_debian13() {
    local mirror=()
    # Other distributions' mirrors do not carry Debian; debootstrap then uses its own default.
    [[ $(os_release ID) == debian ]] && mirror=("$(apt_mirror)")
    say "Installing Debian 13 into $1"
    quietly debootstrap --variant=minbase --keyring=/usr/share/keyrings/debian-archive-keyring.gpg trixie "$1" "${mirror[@]}"
    # Packages must not start services, and a disposable system need not sync its writes.
    printf '#!/bin/sh\nexit 101\n' >"$1/usr/sbin/policy-rc.d"
    chmod +x "$1/usr/sbin/policy-rc.d"
    echo force-unsafe-io >"$1/etc/dpkg/dpkg.cfg.d/unsafe-io"
}

# debian13_run COMMAND…: runs it there, in the current folder. The checkout, the cache, Rust, /tmp and
# /dev/shm keep their paths. The mounts are private to the command, and end with it.
debian13_run() {
    local cargo=${CARGO_HOME:-$HOME/.cargo} rustup=${RUSTUP_HOME:-$HOME/.rustup}
    # shellcheck disable=SC2016 # the inner shell expands these
    unshare --mount bash -ec '
        system=$1 shared=$2
        shift 2
        mount --bind "$system" "$system"
        for path in /dev /proc; do mount --rbind $path "$system$path"; done
        cp /etc/hosts /etc/resolv.conf "$system/etc/"
        while read -r path; do
            [[ -d $path ]] || continue
            mkdir -p "$system$path"
            mount --bind "$path" "$system$path"
        done <<<"$shared"
        exec chroot "$system" env --chdir="$PWD" "$@"
    ' - "$DEBIAN13" "$(printf '%s\n' /tmp "$ROOT" "$TARGET" "$CACHE" "$cargo" "$rustup")" \
        "PATH=$cargo/bin:/usr/sbin:/usr/bin" LANG=C.UTF-8 "$@"
}

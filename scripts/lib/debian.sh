# shellcheck shell=bash
# Binary and source packages, from the mirrors that this machine's apt already uses.

APT_GET=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 -o Acquire::Retries=3)

# missing_packages SYSTEM_FOLDER PACKAGE…
missing_packages() {
    local system=$1 package
    shift
    for package; do
        [[ $(dpkg-query --admindir="$system/var/lib/dpkg" -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            echo "$package"
    done
}

need_packages() {
    local missing
    if ! command -v apt-get >/dev/null; then
        (($# == 0)) || say "There is no apt here; assuming that you have the equivalents of: $*"
        return
    fi
    mapfile -t missing < <(missing_packages / "$@")
    ((${#missing[@]})) || return 0
    say "Installing with apt: ${missing[*]}"
    # One unreachable third-party source must not stop us; the install fails if it mattered.
    quietly as_root "${APT_GET[@]}" update || true
    quietly as_root "${APT_GET[@]}" install -y --no-install-recommends "${missing[@]}"
}

os_release() { sed -n "s/^$1=//p" /etc/os-release | tr -d '"'; }

# Prints the main archive of this machine's distribution.
apt_mirror() {
    # shellcheck disable=SC2016 # apt expands these
    local query=(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Component: main')
    "${query[@]}" "Release: $(os_release VERSION_CODENAME)" | awk '!/security/ && !found++'
}

# debian_source PACKAGE [RELEASE]: prints the folder into which its upstream archive was unpacked.
debian_source() {
    local release=${2:-$(os_release VERSION_CODENAME)}
    [[ ! ${2:-} || $(os_release ID) == debian ]] || skip "the source of $1 in $2 comes from a Debian mirror."
    cached "source-$1-$release" download_source "$1" "$release"
    echo "$CACHE/source-$1-$release"
}

# Uses an apt state of its own, so it needs no root and leaves the machine's sources alone.
download_source() {
    local package=$1 release=$2 folder=$3 state=$CACHE/apt-$2 distribution components=main
    distribution=$(os_release ID)
    [[ $distribution == ubuntu ]] && components="main universe"
    local apt=("${APT_GET[@]}" -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-
        -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state" -o "APT::Sandbox::User=$(id -un)")
    say "Downloading the source package $package ($release) into $folder"
    mkdir -p "$state/lists/partial" "$folder/download"
    echo "deb-src [signed-by=/usr/share/keyrings/$distribution-archive-keyring.gpg] $(apt_mirror) $release $components" \
        >"$state/sources.list"
    quietly flock "$state" "${apt[@]}" update
    (cd "$folder/download" && quietly "${apt[@]}" source --download-only "$package")
    tar -xf "$folder"/download/*.orig.tar.?z -C "$folder" --no-same-owner
    rm -r "$folder/download"
}

# shellcheck shell=bash
# Language versions that Debian does not package.

# need_conda NAME SPEC…: installs the conda-forge packages into $CACHE/NAME.
need_conda() {
    [[ -e $CACHE/$1/.complete ]] || command -v micromamba >/dev/null ||
        skip "${*:2} comes from conda-forge. Install micromamba to test with it."
    cached "$1" create_conda "${@:2}"
}

create_conda() {
    local folder=${*: -1} specs=("${@:1:$#-1}")
    say "Installing ${specs[*]} from conda-forge into $folder"
    quietly micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "${specs[@]}"
}

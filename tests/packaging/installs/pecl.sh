#!/usr/bin/env bash
# `pecl install` of the tarball, with a configuration and folders of its own.
source "$(dirname "$0")/../support.sh"

export PHP_PEAR_SYSCONF_DIR=$HERE
# Without this it would take the system's list of installed packages for its own.
quietly pear config-create "$HERE" "$HERE/pecl.conf"
# --packagingroot keeps the extension out of PHP's own folder. It also moves the source, where the build does not look.
mkdir -p pear/temp "root$HERE/pear"
ln -s "$HERE/pear/temp" "root$HERE/pear/temp"

quietly pecl -c "$HERE/pecl.conf" -d bin_dir=/usr/bin install --offline --packagingroot="$HERE/root" "$PACKAGES/larder-$VERSION.tgz"
extension_works "$HERE/root$(php-config --extension-dir)/larder.so"

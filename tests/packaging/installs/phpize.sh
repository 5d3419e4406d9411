#!/usr/bin/env bash
# `phpize && ./configure && make install` from a git archive, which is also how PIE compiles.
source "$(dirname "$0")/../support.sh"

git -C "$REPOSITORY" archive HEAD | tar --extract
cd "$(php -r 'echo json_decode(file_get_contents("composer.json"), true)["php-ext"]["build-path"];')" || exit

quietly phpize
expect_refusal 'Install Rust' without_rust ./configure
quietly ./configure
quietly make -j2
# As under sudo, where Cargo may not work.
quietly make install "INSTALL_ROOT=$HERE/root" CARGO=false
extension_works "$HERE/root$(php-config --extension-dir)/larder.so"

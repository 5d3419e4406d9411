#!/usr/bin/env bash
# `gem install` of the source gem.
source "$(dirname "$0")/../support.sh"

export GEM_HOME=$HERE/gems
install=(gem install --local --no-document --install-dir "$GEM_HOME" "$PACKAGES/larder-$VERSION.gem")

expect_refusal 'Install Rust' without_rust "${install[@]}"
quietly "${install[@]}"
works ruby "$WORK/gem.rb"

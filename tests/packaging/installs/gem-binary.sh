#!/usr/bin/env bash
# `gem install` of the precompiled gem, which needs no Rust.
source "$(dirname "$0")/../support.sh"

export GEM_HOME=$HERE/gems
without_rust quietly gem install --local --no-document --install-dir "$GEM_HOME" "$PACKAGES/larder-$VERSION"-*.gem
works ruby "$WORK/gem.rb"

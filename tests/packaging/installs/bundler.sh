#!/usr/bin/env bash
# Bundler, from a git URL. The Gemfile names no other source.
source "$(dirname "$0")/../support.sh"

export BUNDLE_PATH=$HERE/bundle BUNDLE_USER_HOME=$HERE/home BUNDLE_SILENCE_ROOT_WARNING=1 BUNDLE_DISABLE_VERSION_CHECK=1
echo "gem 'larder', git: 'file://$REPOSITORY'" >Gemfile

quietly bundle install
works bundle exec ruby "$WORK/gem.rb"

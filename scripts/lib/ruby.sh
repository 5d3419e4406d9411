# shellcheck shell=bash
# Testing and measuring the gem, on the Ruby on PATH and on other versions of Ruby and Rails.
source scripts/lib/debian.sh

# Makes every Ruby started from here find the checkout's gem, or else the one in LARDER_GEM.
export RUBYLIB=${LARDER_GEM:-$ROOT/ruby-gem}/lib${RUBYLIB:+:$RUBYLIB}
export LANG=C.UTF-8 MT_NO_PLUGINS=1

# use_rails FOLDER: puts a source tree of Rails ahead of the installed one.
use_rails() {
    local library
    export RAILS_SOURCE=$1
    for library in "$1"/{activesupport,activemodel,activerecord,actionview,actionpack,railties}/lib; do
        RUBYLIB=$library:$RUBYLIB
    done
}

# debian_rails RELEASE: prints the source tree of that Debian release's Rails.
debian_rails() {
    local folder
    folder=$(debian_source rails "$1")
    echo "$folder"/rails-[0-9]*
}

# use_conda_ruby VERSION: puts that Ruby on PATH, with its bundled gems and Debian's pure-Ruby ones.
use_conda_ruby() {
    source scripts/lib/conda.sh
    need_conda "ruby-$1" "ruby=$1"
    export RUBY=$CACHE/ruby-$1/bin/ruby PATH=$CACHE/ruby-$1/bin:$PATH
    export GEM_PATH=$CACHE/ruby-$1/lib/ruby/gems/$1.0:/usr/share/rubygems-integration/all
    # This Ruby's headers expect a C23 header that Debian 12's Clang lacks.
    local header=$CACHE/ruby-$1/include/ruby-$1.0/stdckdint.h
    [[ -e $header ]] ||
        printf '#define ckd_%s(result, a, b) __builtin_%s_overflow(a, b, result)\n' add add sub sub mul mul >"$header"
}

# install_gem CARGO_PROFILE: installs the built gem into an emptied GEM_HOME, and links LARDER_GEM to it.
install_gem() {
    rm -rf "$GEM_HOME"
    PACKAGES=$GEM_HOME scripts/packages/gem
    CARGO_TARGET_DIR=$TARGET LARDER_PROFILE=$1 \
        quietly gem install --local --no-document --install-dir "$GEM_HOME" "$GEM_HOME"/larder-*.gem
    ln -sT "$GEM_HOME"/gems/larder-* "$LARDER_GEM"
}

# ruby_tests FILE… [-- MINITEST_ARGUMENT…]
ruby_tests() {
    ruby -e 'files = ARGV.shift(ARGV.index("--") || ARGV.size); ARGV.shift; files.each { |file| require "./#{file}" }' "$@"
}

# Each Ruby needs a native part of its own.
NATIVE_LIB=ruby-gem/lib
if [[ ${CONDA_RUBY:-} ]]; then
    use_conda_ruby "$CONDA_RUBY"
    TARGET=$ROOT/target/ruby/conda-$CONDA_RUBY
    NATIVE_LIB=$TARGET/lib
    RUBYLIB=$NATIVE_LIB:$RUBYLIB
fi
if [[ ${RAILS_SOURCE:-} ]]; then
    use_rails "$RAILS_SOURCE"
fi

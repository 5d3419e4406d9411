# frozen_string_literal: true

# Writes a Makefile that calls Cargo. `gem install larder -- --profile=NAME` chooses its profile.
require "rbconfig"
require "shellwords"

cargo = ENV.fetch("CARGO", "cargo")
unless system(cargo, "--version", out: File::NULL)
  abort "Larder is compiled with Rust, and `#{cargo}` cannot be run. Install Rust (https://rustup.rs), then try again."
end

profile = ARGV.grep(/\A--profile=/).last&.delete_prefix("--profile=") || "release"
own_target = File.expand_path("target")
target = File.expand_path(ENV.fetch("CARGO_TARGET_DIR", own_target))
library = File.join(target, %w[dev test].include?(profile) ? "debug" : profile, "liblarder_ruby.so")
build = [
  "env", "RUBY=#{RbConfig.ruby}", cargo, "build", "--locked", "--profile", profile, "--target-dir", target,
  "--manifest-path", File.join(__dir__, "Cargo.toml")
]
quote = ->(*words) { words.shelljoin.gsub("$", "$$") }

# RubyGems sets sitearchdir to the folder that it installs from.
File.write("Makefile", <<~MAKE)
  sitearchdir = #{RbConfig::CONFIG["sitearchdir"]}

  larder_ruby.so:
  \t#{quote.call(*build)}
  \tcp #{quote.call(library)} $@

  install: larder_ruby.so
  \tinstall -D -m 755 larder_ruby.so "$(DESTDIR)$(sitearchdir)/larder/larder_ruby.so"

  clean:
  \trm -rf larder_ruby.so #{quote.call(own_target)}

  .PHONY: install clean
MAKE

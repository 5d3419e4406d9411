# frozen_string_literal: true

require_relative "lib/larder/version"

# Build it with bin/package, which puts the engine's source and a lock file beside this.
Gem::Specification.new do |spec|
  spec.name = "larder"
  spec.version = Larder::VERSION
  spec.summary = "A cache in shared memory for every process on a host, and a Rails cache store"
  spec.authors = ["The Larder authors"]
  spec.license = "MIT"
  spec.metadata["rubygems_mfa_required"] = "true"

  spec.required_ruby_version = ">= 3.1"
  spec.requirements = ["Linux", "Rust 1.88 or later, with Cargo", "libclang"]
  spec.files = Dir["{lib,sig,ext,core}/**/*.{rb,rbs,rs,toml}", "Cargo.{toml,lock}", "LICENSE", base: __dir__]
  spec.extensions = ["ext/larder/extconf.rb"]
end

# frozen_string_literal: true

require_relative "lib/larder/version"

# Build it with `scripts/build --packages gem`, which puts the engine's source and a lock file beside this.
Gem::Specification.new do |spec|
  spec.name = "larder"
  spec.version = Larder::VERSION
  spec.summary = "A cache in shared memory for every process on a host, and a Rails cache store"
  spec.authors = ["The Larder authors"]
  spec.license = "MIT"
  spec.metadata["rubygems_mfa_required"] = "true"

  spec.required_ruby_version = ">= 3.1"
  spec.requirements = ["Linux or macOS", "Rust 1.89 or later, with Cargo", "libclang"]
  spec.files = Dir["{lib,sig}/**/*.{rb,rbs}", "{ext,core,.cargo}/**/*", "Cargo.{toml,lock}", "LICENSE", base: __dir__]
               .select { |path| File.file?(File.join(__dir__, path)) }
  spec.extensions = ["ext/larder/extconf.rb"]
end

# frozen_string_literal: true

# Writes a Makefile that calls Cargo. LARDER_PROFILE chooses its profile.
require "rbconfig"
require "shellwords"

cargo = ENV.fetch("CARGO", "cargo")
unless system(cargo, "--version", out: File::NULL)
  abort "Larder is compiled with Rust, and `#{cargo}` cannot be run. Install Rust (https://rustup.rs), then try again."
end

profile = ENV.fetch("LARDER_PROFILE", "release")
own_target = File.expand_path("target")
target = File.expand_path(ENV.fetch("CARGO_TARGET_DIR", own_target))
output = File.join(target, %w[dev test].include?(profile) ? "debug" : profile)
library = File.join(output, "liblarder_ruby.#{RUBY_PLATFORM.include?("darwin") ? "dylib" : "so"}")
binary = "larder_ruby.#{RbConfig::CONFIG["DLEXT"]}"
build = [
  "env", "RUBY=#{RbConfig.ruby}", cargo, "build", "--locked", "--profile", profile, "--target-dir", target,
  "--manifest-path", File.join(__dir__, "Cargo.toml")
]
quote = ->(*words) { words.shelljoin.gsub("$", "$$") }

# RubyGems sets sitearchdir to the folder that it installs from.
File.write("Makefile", <<~MAKE)
  sitearchdir = #{RbConfig::CONFIG["sitearchdir"]}

  #{binary}:
  \t#{quote.call(*build)}
  \tcp #{quote.call(library)} $@

  install: #{binary}
  \tinstall -d "$(DESTDIR)$(sitearchdir)/larder"
  \tinstall -m 755 #{binary} "$(DESTDIR)$(sitearchdir)/larder"

  clean:
  \trm -rf #{binary} #{quote.call(own_target)}

  .PHONY: install clean
MAKE

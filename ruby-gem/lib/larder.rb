# frozen_string_literal: true

require_relative "larder/version"
require_relative "larder/errors"
# A precompiled gem has a folder for each Ruby. One compiled on installing has its binary elsewhere in the load path.
precompiled = File.join(__dir__.to_s, "larder", RUBY_VERSION.split(".").take(2).join("."))
require File.directory?(precompiled) ? "#{precompiled}/larder_ruby" : "larder/larder_ruby"
require_relative "larder/opaque"
require_relative "larder/query"
require_relative "larder/record_list"
require_relative "larder/list_methods"
require_relative "larder/frame"
require_relative "larder/remembering"
require_relative "larder/session"
require_relative "larder/store"
require_relative "larder/structures"
require_relative "larder/waiting"
require_relative "larder/railtie" if defined?(Rails::Railtie)

# A cache in shared memory, for every process on a host. Start at Larder::Store.
module Larder
  private_constant :Claim, :Connection, :Frame, :Lists, :Owner, :Waiting
end

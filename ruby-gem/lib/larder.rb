# frozen_string_literal: true

require_relative "larder/version"
require_relative "larder/errors"
# An installed gem keeps its compiled part in another folder of the load path.
require "larder/larder_ruby"
require_relative "larder/opaque"
require_relative "larder/query"
require_relative "larder/record_list"
require_relative "larder/list_methods"
require_relative "larder/frame"
require_relative "larder/remembering"
require_relative "larder/store"
require_relative "larder/waiting"

# A cache in shared memory, for every process on a host. Start at Larder::Store.
module Larder
  private_constant :Claim, :Frame, :Lists, :Owner, :Waiting
end

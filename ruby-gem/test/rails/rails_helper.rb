# frozen_string_literal: true

require "active_support/cache/larder_store"
require "active_support/testing/time_helpers"
require "minitest/mock"
require_relative "../test_helper"

ActiveSupport::Cache.format_version = 7.1 if ActiveSupport.version >= Gem::Version.new("7.1")

class RailsTest < LarderTest
  # Answers as an Active Record model does.
  class Record
    attr_reader :cache_key, :cache_version

    def initialize(id, version)
      @cache_key = "records/#{id}"
      @cache_version = version
    end
  end

  # A patch that changes nothing, and so makes every call run through Rails' own code.
  module Agent
    def instrument(...) = super(...).itself
  end

  def cache
    @cache ||= lookup
  end

  def lookup(**options)
    ActiveSupport::Cache.lookup_store(:larder_store, name: "test", directory:, size: "16M", **options)
  end

  # The names and payloads of the cache events during the block.
  def events(pattern = /\Acache_/, &)
    seen = []
    ActiveSupport::Notifications.subscribed(->(name, *, payload) { seen << [name, payload.dup] }, pattern, &)
    seen
  end
end

# frozen_string_literal: true

# Rails' own tests of a cache store, from the source tree that RAILS_SOURCE names.
require_relative "rails_helper"
require "active_support/all"
require "active_support/test_case"
require "active_support/testing/method_call_assertions"
require "securerandom"

$LOAD_PATH.unshift(File.join(ENV.fetch("RAILS_SOURCE"), "activesupport/test"))
require "cache/behaviors"
ActiveSupport.test_order = :random

class BehaviorsTest < ActiveSupport::TestCase
  include ActiveSupport::Testing::MethodCallAssertions

  # ConnectionPool, FailureSafety and FailureRaising need a server to take away; see faults_test.rb.
  %w[
    AutoloadingCache CacheDeleteMatched CacheIncrementDecrement CacheInstrumentation CacheLogging CacheStore
    CacheStoreCoder CacheStoreCompression CacheStoreFormatVersion CacheStoreSerializer CacheStoreVersion
    EncodedKeyCache LocalCache
  ].filter_map { |name| "#{name}Behavior".safe_constantize }.each { |behavior| include behavior }

  def setup
    @directory = Dir.mktmpdir("larder-test", "/dev/shm")
    skip "Rails needs msgpack 1.7" if name.include?("message_pack") && !msgpack?
    @cache = lookup_store(expires_in: 60)
    @peek = lookup_store(expires_in: 60)
    @buffer = StringIO.new
    @cache.logger = ActiveSupport::Logger.new(@buffer) if name.match?(/_logging\b|_log_|mute/)
  end

  def teardown
    ActiveSupport::Cache::Store.logger = nil
    FileUtils.remove_entry(@directory)
  end

  private

  def lookup_store(options = {})
    # These tests of the coder's format assume Rails' default, which is to compress.
    compress = name.match?(/format_version.*signature|large_.*default_compression/)
    place = { name: File.basename(@directory), directory: @directory, remote: ENV.fetch("TEST_REMOTE_URL", nil) }
    options = { **place, size: "8M", local_cache: true, compress:, **options }
    ActiveSupport::Cache.lookup_store(:larder_store, options)
  end

  def msgpack?
    Gem::Specification.find_all_by_name("msgpack", ">= 1.7").any?
  end

  def compression_always_disabled_by_default?
    true
  end
end

# The same again with the native path shut, as an agent's patch shuts it.
class BehaviorsThroughRailsTest < BehaviorsTest
  private

  def lookup_store(options = {})
    super.extend(RailsTest::Agent)
  end
end

# frozen_string_literal: true

# redis-rb's own tests of its commands, from REDIS_RB_SOURCE, on a store.
require_relative "../test_helper"
require "redis"
require "larder/redis_driver"

SKIPPED = {
  test_move: "a store has one database",
  test_dump_and_restore: "DUMP is absent",
  test_zscan: "it expects an order that Redis does not promise"
}.freeze

{ strings: :Strings, hashes: :Hashes, lists: :Lists, sets: :Sets, sorted_sets: :SortedSets, value_types: :ValueTypes,
  hyper_log_log: :HyperLogLog }.each do |file, name|
  require File.join(ENV.fetch("REDIS_RB_SOURCE"), "test/lint/#{file}")

  tests = Class.new(LarderTest) do
    include Lint.const_get(name)

    def redis = @redis ||= Redis.new(driver: Larder::RedisDriver.for(store))
    alias_method :r, :redis

    def target_version(_version) = yield
    def assert_in_range(range, value) = assert_includes(range, value)
    def redis_mock(*) = skip("it talks to a mock server")
    def with_db(*) = skip("a store has one database")

    SKIPPED.each { |test, reason| define_method(test) { skip(reason) } if method_defined?(test) }
  end
  Object.const_set("RedisRb#{name}Test", tests)
end

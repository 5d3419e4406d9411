# frozen_string_literal: true

# What is timed on each cache store. A workload prepares the store and returns its timed loop.
module Workloads
  TEXT = "x" * 100
  FRAGMENT = "<li>é</li>" * 93
  MANY_KEYS = 200_000

  # Answers as an Active Record model does.
  Record = Struct.new(:id, :cache_version) do
    def cache_key = "products/#{id}"
  end

  module_function

  def row(id)
    { id:, group_id: id % 50, rate: id % 5, title: "Trattoria #{id}", city: "City #{id % 200}", open: id.even? }
  end

  def rows(count) = Array.new(count) { |id| row(id) }

  def configuration
    (1..20).to_h do |n|
      ["section_#{n}", { "on_#{n}" => true, "limits_#{n}" => [n, n * 1.5], "to_#{n}" => { n => "a#{n}" } }]
    end
  end

  def check(expected, actual)
    raise "expected #{expected.inspect[0, 200]}, got #{actual.inspect[0, 200]}" unless expected == actual
  end

  # A while loop costs less than the calls in it, which Integer#times would not.
  def repeat(count)
    result = yield while (count -= 1) >= 0
    result
  end

  def read(cache, value, key = "key")
    cache.write(key, value)
    ->(count) { check(value, repeat(count) { cache.read(key) }) }
  end

  def fetch(cache, value, options = nil)
    cache.write("key", value, options)
    ->(count) { check(value, repeat(count) { cache.fetch("key", options) { raise "a miss" } }) }
  end

  def fetch_missing(cache)
    ->(count) { check(TEXT, repeat(count) { cache.fetch("key") { TEXT }.tap { cache.delete("key") } }) }
  end

  def write(cache, value)
    ->(count) { repeat(count) { cache.write("key", value) } && check(value, cache.read("key")) }
  end

  def increment(cache)
    lambda do |count|
      cache.write("key", 0, raw: true)
      check(count, repeat(count) { cache.increment("key") })
    end
  end

  def read_among_many(cache)
    keys = Array.new(MANY_KEYS) { |number| "key:#{number}" }.each { |key| cache.write(key, TEXT) }.shuffle
    at = 0
    ->(count) { check(TEXT, repeat(count) { cache.read(keys[at = (at + 1) % MANY_KEYS]) }) }
  end

  def fragments
    Array.new(20) { |id| [[:views, "products/_product:0a1b2c", Record.new(id, "20240101120000000000")], FRAGMENT] }.to_h
  end

  def read_multi(cache)
    cache.write_multi(all = fragments)
    keys = all.keys
    ->(count) { check(all, repeat(count) { cache.read_multi(*keys) }) }
  end

  def write_multi(cache)
    all = fragments
    ->(count) { repeat(count) { cache.write_multi(all) } && check(all, cache.read_multi(*all.keys)) }
  end

  def subscribed(timed)
    lambda do |count|
      heard = 0
      listener = ->(_name, _started, _finished, _id, _payload) { heard += 1 }
      ActiveSupport::Notifications.subscribed(listener, /\Acache_/) { timed.call(count) }
      raise "the subscriber missed events" if heard < count
    end
  end
end

# frozen_string_literal: true

# Makes calls of every kind, and prints this process's own memory, in KB, after each tenth: DIRECTORY COUNT.
require "active_support"
require "active_support/cache"
require "active_support/cache/larder_store"

RAILS = ActiveSupport::Cache::LarderStore.new(name: "memory", directory: ARGV[0], size: "4M")
STORE = RAILS.larder
ROWS = (1..100).map { |id| { "id" => id, "text" => "row #{id}" } }.freeze
LIST = STORE.create_list("list", ROWS, id: "id")

def refused
  yield
  raise "it was accepted"
rescue TypeError, ArgumentError, Larder::Error
  nil
end

# Keys and shapes never repeat, so that nothing may be remembered of each.
CALLS = [
  ->(n) { STORE.set("key#{n}", { "field#{n}" => n, list: [1.5, nil] }, ttl: 60) },
  ->(n) { STORE.get("key#{n - 1}").fetch("field#{n - 1}") },
  ->(n) { RAILS.write(["object", n], 1..n, version: n) },
  ->(n) { RAILS.read(["object", n - 1], version: n - 1).end },
  ->(n) { RAILS.fetch("computed#{n}", race_condition_ttl: 5, expires_in: 1) { "x" * (n % 5000) } },
  ->(n) { catch(:left) { RAILS.fetch("left#{n}", race_condition_ttl: 5) { throw :left } } },
  ->(n) { RAILS.read_multi("key#{n}", "count") },
  ->(_) { RAILS.increment("count") },
  ->(n) { refused { STORE.set("closure", [n, -> { n }]) } },
  ->(n) { LIST.where("id", ">", n % 100).order("text").limit(3).to_a },
  ->(n) { LIST.update(1, { "n" => n }) },
  ->(_) { LIST.each.take(1) },
  ->(_) { Larder::Store.open("memory", directory: ARGV[0]).has?("count") }
].freeze

count = Integer(ARGV[1])
count.times do |n|
  CALLS[n % CALLS.size].call(n)
  next unless ((n + 1) % (count / 10)).zero?

  GC.start
  puts File.read("/proc/self/status")[/RssAnon:\s*(\d+)/, 1]
end

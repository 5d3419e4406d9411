# frozen_string_literal: true

require "larder"

# The cache and the sessions of Larder::Store, which have no peer in Ruby.
class StoreCalls
  def initialize(worker)
    @worker = worker
    @keys = Files.lines("keys")
    @key = @keys.first
    @store = Larder::Store.temporary
  end

  def offer
    Files.shapes.each do |shape, size, value, json|
      next unless shape == "order"

      add("%s, order, #{size}", values(value).merge(computed(value))) { fill(1, value) }
      @worker.offer("Ruby sessions: %s, order, #{size}", "", sessions(json))
    end
    add("%s", small_calls) { fill(1, 0) }
    [2, 50, 500].each { |count| add("%s, #{count} keys", batches(@keys.first(count))) { fill(count) } }
    Files::COUNTS.each { |count| add("%s, #{count} entries", whole_cache(count)) { fill(count) } }
  end

  private

  def add(name, operations, &) = @worker.offer("Ruby cache: #{name}", "", operations, &)
  def ours(expected, before = nil, &call) = op(call, expected, before:)
  def delete = proc { @store.delete(@key) }

  def fill(count, value = "livrée")
    @store.clear
    @keys.first(count).each { |key| @store.set(key, value) }
  end

  def values(value)
    {
      "get" => ours(value) { @store.get(@key) },
      "set" => ours(true) { @store.set(@key, value) },
      "add" => ours(true, delete) { @store.add(@key, value) },
      "replace" => ours(true) { @store.replace(@key, value) },
      "compare_and_swap" => ours(true) { @store.compare_and_swap(@key, value, value) },
      "delete" => ours(true, proc { @store.set(@key, value) }, &delete)
    }
  end

  def computed(value)
    tag = proc { @store.set(@key, value, tags: %w[orders größe]) }
    {
      "set with tags" => ours(true, &tag),
      "get with tags" => ours(value, tag) { @store.get(@key) },
      "invalidate" => ours(proc { !@store.has?(@key) }, tag) { @store.invalidate("größe") },
      "remember, hit" => ours(value) { @store.remember(@key) { raise "a miss" } },
      "remember, miss" => ours(value, delete) { @store.remember(@key) { value } }
    }
  end

  def small_calls
    {
      "get, miss" => ours(nil) { @store.get(@keys.last) },
      "has?" => ours(true) { @store.has?(@key) },
      "increment" => ours(1, proc { @store.set(@key, 0) }) { @store.increment(@key) },
      "touch" => ours(true) { @store.touch(@key, 600) },
      "Store.open" => ours("survey") { Larder::Store.open("survey", directory: ENV.fetch("SURVEY_STORES")).name }
    }
  end

  def batches(keys)
    entries = keys.to_h { |key| [key, "livrée"] }
    write = proc { @store.set_many(entries) }
    {
      "get_many" => ours(entries) { @store.get_many(keys) },
      "set_many" => ours(true, &write),
      "delete_many" => ours(keys.size, write) { @store.delete_many(keys) }
    }
  end

  def whole_cache(count)
    some = @keys.first(count).grep(%r{^tenant-07/}).to_h { |key| [key, "livrée"] }
    {
      "keys" => ours(some.size) { @store.keys("tenant-07/").size },
      "each_key" => ours(count) { @store.each_key.count },
      "delete_prefix" => ours(some.size, proc { @store.set_many(some) }) { @store.delete_prefix("tenant-07/") },
      "clear" => ours(count, proc { fill(count) }) { @store.clear },
      "stats" => ours(count) { @store.stats[:entries] },
      "verify" => ours([]) { @store.verify }
    }
  end

  def sessions(data)
    write = proc { |turn| @store.session("visitor") { |session| session.write("#{turn}#{data}", ttl: 600) } }
    read = proc { @store.session("visitor", &:read) }
    written = proc { |text, turn| (text.is_a?(String) ? text : read.call).b == "#{turn}#{data}".b }
    {
      "write" => ours(written, &write),
      "read" => ours(written, write, &read),
      "session?" => ours(true, write) { @store.session?("visitor") },
      "destroy" => ours(proc { !@store.session?("visitor") }, write) { @store.session("visitor", &:destroy) }
    }
  end
end

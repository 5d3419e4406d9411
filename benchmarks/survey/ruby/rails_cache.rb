# frozen_string_literal: true

require "active_support/cache/larder_store"

# Rails.cache, against MemoryStore.
class RailsCache
  SIZE = 256 << 20
  COLD_BYTES = 40 << 20
  FILLER = "f" * 8000

  def initialize(worker)
    @worker = worker
    @keys = Files.lines("keys")
    @key = @keys.first
    place = worker.peer? ? {} : { name: "survey", directory: ENV.fetch("SURVEY_STORES") }
    @cache = ActiveSupport::Cache.lookup_store(worker.peer? ? :memory_store : :larder_store, size: SIZE, **place)
  end

  def offer
    Files.shapes.each { |shape, size, value| add("%s, #{shape}, #{size}", values(value)) { fill(1, value) } }
    add("%s", small_calls) { fill(1, 0) }
    [2, 50, 500].each { |count| add("%s, #{count} keys", batches(@keys.first(count))) { fill(count) } }
    Files::COUNTS.each { |count| add("%s, #{count} entries", whole_cache(count)) { fill(count) } }
    Files.shapes.each { |shape, size, value, json| conditions(size, value, json.bytesize) if shape == "order" }
  end

  private

  def add(name, operations, &) = @worker.offer("Rails.cache: #{name}", "MemoryStore", operations, &)
  def both(expected, before = nil, &call) = op(call, expected, call, before:)
  def truthy = proc { |result| result }
  def gone(key = @key) = proc { !@cache.exist?(key) }

  def fill(count, value = "livrée")
    @cache.clear
    @keys.first(count).each { |key| @cache.write(key, value) }
  end

  def values(value)
    {
      "read" => both(value) { @cache.read(@key) },
      "write" => both(true) { @cache.write(@key, value, expires_in: 600) },
      "fetch, hit" => both(value) { @cache.fetch(@key) { raise "a miss" } },
      "fetch, miss" => both(value, proc { @cache.delete(@key) }) { @cache.fetch(@key) { value } }
    }
  end

  def small_calls
    reset = proc { @cache.write(@key, 0) }
    tag = proc { @cache.write(@key, 0, tags: %w[größe]) }
    {
      "read, miss" => both(nil) { @cache.read(@keys.last) },
      "exist?" => both(true) { @cache.exist?(@key) },
      "write unless it exists" => both(false) { @cache.write(@key, 1, unless_exist: true) },
      "delete" => both(true, reset) { @cache.delete(@key) },
      "increment" => both(1, reset) { @cache.increment(@key) },
      "decrement" => both(-1, reset) { @cache.decrement(@key) },
      "write with a tag" => op(tag, true),
      "invalidate" => op(proc { @cache.invalidate("größe") }, gone, before: tag)
    }
  end

  def batches(keys)
    entries = keys.to_h { |key| [key, "livrée"] }
    write = proc { @cache.write_multi(entries) }
    {
      "read_multi" => both(entries) { @cache.read_multi(*keys) },
      "fetch_multi" => both(entries) { @cache.fetch_multi(*keys) { raise "a miss" } },
      "write_multi" => both(truthy, &write),
      "delete_multi" => both(keys.size, write) { @cache.delete_multi(keys.dup) }
    }
  end

  def whole_cache(count)
    some = @keys.first(count).grep(%r{^tenant-07/}).to_h { |key| [key, "livrée"] }
    restore = proc { @cache.write_multi(some) }
    {
      "delete_matched" => both(gone(some.keys.last), restore) { @cache.delete_matched(%r{^tenant-07/}) },
      "cleanup" => both(proc { @cache.exist?(@key) }) { @cache.cleanup },
      "clear" => both(gone, proc { fill(count) }) { @cache.clear }
    }
  end

  def conditions(size, value, bytes)
    count = [@keys.size, COLD_BYTES / bytes].min
    add("%s, order, #{size}, cold keys", cold(value, count)) { fill(count, value) }
    add("%s, order, #{size}", contended(value)) { fill(1, value) }
    add("%s, order, #{size}, full store", { "write" => both(true) { @cache.write("#{@key}/#{_1}", value) } }) do
      (SIZE / FILLER.size * 1.1).to_i.times { |number| @cache.write("filler/#{number}", FILLER) }
    end
  end

  def cold(value, count)
    {
      "read" => both(value) { |turn| @cache.read(@keys[turn * 7919 % count]) },
      "write" => both(true) { |turn| @cache.write(@keys[turn * 7919 % count], value) }
    }
  end

  # MemoryStore is not shared, so it is no peer here.
  def contended(value)
    write = proc { @cache.write(@key, value) }
    {
      "read beside a writer" => op(proc { @cache.read(@key) }, value, rival: write),
      "write beside a writer" => op(write, true, rival: write)
    }
  end
end

# frozen_string_literal: true

# `structures.rb methods|driver [ROW…]`, with a server at REDIS_SOCKET. Larder's side is `store.structures`,
# or redis-rb on Larder::RedisDriver.
require "larder"
require "redis"
require_relative "comparison"

RubyVM::YJIT.enable if defined?(RubyVM::YJIT.enable)

# Calls that both sides spell alike.
CALLS = {
  "GET" => ->(db, _member) { db.get("k") },
  "INCR" => ->(db, _member) { db.incr("n") },
  "HGET" => ->(db, member) { db.hget("h", member) },
  "LPUSH and RPOP" => ->(db, member) { db.lpush("l", member) && db.rpop("l") },
  "ZINCRBY" => ->(db, member) { db.zincrby("z", 1000, member) },
  "ZREVRANGE of 10" => ->(db, _member) { db.zrevrange("z", 0, 9) }
}.freeze

def fill(db, members)
  db.call("FLUSHALL")
  db.call("SET", "k", "x" * 100)
  members.each_with_index.each_slice(1000) do |pairs|
    db.call("HSET", "h", *pairs.flatten)
    db.call("ZADD", "z", *pairs.flat_map(&:reverse))
    db.call("RPUSH", "l", *pairs.map(&:first))
  end
end

def side(db, members, call)
  turn = 0
  ->(count) { count.times { call.call(db, members[turn = (turn + 1) % members.size]) or raise "a wrong reply" } }
end

store = Larder::Store.temporary(size: "1G")
path = ENV.fetch("REDIS_SOCKET")
if ARGV.shift == "driver"
  require "larder/redis_driver"
  ours = Redis.new(driver: Larder::RedisDriver.for(store))
  theirs = Redis.new(path:)
  comparison = Comparison.new("redis-rb on a store", ARGV, rounds: 11)
  peer_name = "redis-rb #{Redis::VERSION} on a socket"
else
  ours = store.structures
  theirs = Redis.new(path:, driver: :hiredis)
  comparison = Comparison.new("Ruby structures", ARGV, rounds: 11)
  peer_name = "redis-rb #{Redis::VERSION} with hiredis"
end

{ "20" => 20, "1M" => 1_000_000 }.each do |size, count|
  calls = CALLS.transform_keys { |name| "#{name}, #{size} members" }.select { |name, _| comparison.wanted?(name) }
  next if calls.empty?

  members = Array.new(count) { |number| "m:#{number * 7919 % count}" }
  [ours, theirs].each { |db| fill(db, members) }
  calls.each_value { |call| [ours, theirs].map { call.call(_1, members.last) }.reduce(:==) or raise "they differ" }
  calls.each do |name, call|
    comparison.row(name, larder: side(ours, members, call), peer: side(theirs, members, call), peer_name:, target: 2)
  end
end

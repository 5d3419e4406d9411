# frozen_string_literal: true

require "active_support/cache/larder_store"
require "socket"
require "tmpdir"
require_relative "comparison"
require_relative "workloads"

RubyVM::YJIT.enable if defined?(RubyVM::YJIT.enable)
ActiveSupport::Cache.format_version = 7.1 if ActiveSupport.version >= Gem::Version.new("7.1")

W = Workloads
# Name, least ratio, workload.
AGAINST_MEMORY_STORE = [
  ["read a 100-byte string", 5, ->(cache) { W.read(cache, W::TEXT) }],
  ["fetch a 100-byte string", 5, ->(cache) { W.fetch(cache, W::TEXT) }],
  ["write a 100-byte string", 5, ->(cache) { W.write(cache, W::TEXT) }],
  ["write a row", 4, ->(cache) { W.write(cache, W.row(1)) }],
  ["increment", 5, ->(cache) { W.increment(cache) }],
  ["read a row", 4, ->(cache) { W.read(cache, W.row(1)) }],
  ["read 100 rows", 2.5, ->(cache) { W.read(cache, W.rows(100)) }],
  ["read a 1 KB fragment under a versioned key", 2.5, ->(cache) { W.read(cache, W::FRAGMENT, W.fragments.keys.first) }],
  ["read with a subscriber", 1.5, ->(cache) { W.subscribed(W.read(cache, W::TEXT)) }],
  ["fetch with expires_in", nil, ->(cache) { W.fetch(cache, W::TEXT, { expires_in: 1.hour }) }],
  ["fetch with a tag", nil, ->(cache) { W.fetch(cache, W::TEXT, { tags: ["catalog"] }) }],
  ["fetch, a miss", nil, ->(cache) { W.fetch_missing(cache) }],
  ["fetch with a subscriber", nil, ->(cache) { W.subscribed(W.fetch(cache, W::TEXT)) }],
  ["write with a subscriber", nil, ->(cache) { W.subscribed(W.write(cache, W::TEXT)) }],
  ["increment with a subscriber", nil, ->(cache) { W.subscribed(W.increment(cache)) }],
  ["write 100 rows", nil, ->(cache) { W.write(cache, W.rows(100)) }],
  ["read nested configuration", nil, ->(cache) { W.read(cache, W.configuration) }],
  ["read an object, by Marshal", nil, ->(cache) { W.read(cache, W::Record.new(1, Time.at(0))) }],
  ["read_multi 20 fragments", nil, ->(cache) { W.read_multi(cache) }],
  ["write_multi 20 fragments", nil, ->(cache) { W.write_multi(cache) }],
  ["read among 200,000 keys", nil, ->(cache) { W.read_among_many(cache) }]
].freeze

def lookup(...) = ActiveSupport::Cache.lookup_store(...)

def with_redis(directory)
  port = TCPServer.open("127.0.0.1", 0) { |server| server.addr[1] }
  IO.popen(["redis-server", "--bind", "127.0.0.1", "--port", port.to_s, "--save", "", "--dir", directory]) do |server|
    server.each_line.find { |line| line.include?("Ready to accept") } or abort "redis-server did not start"
    yield lookup(:redis_cache_store, url: "redis://127.0.0.1:#{port}")
  ensure
    Process.kill(:TERM, server.pid)
  end
end

jit = " with YJIT" if defined?(RubyVM::YJIT) && RubyVM::YJIT.enabled?
comparison = Comparison.new("Rails #{ActiveSupport.version} on Ruby #{RUBY_VERSION}#{jit}", ARGV)

Dir.mktmpdir("larder-bench", "/dev/shm") do |directory|
  larder = lookup(:larder_store, name: "bench", directory:)
  compare = lambda do |name, target, peer, workload|
    larder.clear
    peer_name = peer.class.name.demodulize
    comparison.row(name, larder: workload.call(larder), peer: workload.call(peer), peer_name:, target:)
  end

  AGAINST_MEMORY_STORE.each do |name, target, workload|
    compare.call(name, target, lookup(:memory_store, size: 1 << 30), workload) if comparison.wanted?(name)
  end
  read = AGAINST_MEMORY_STORE.first.last
  if comparison.wanted?(name = "read, against files")
    Dir.mktmpdir { |folder| compare.call(name, 30, lookup(:file_store, folder), read) }
  end
  if comparison.wanted?(name = "read, against Redis")
    with_redis(directory) do |redis|
      compare.call(name, 70, redis, read)
    end
  end
end

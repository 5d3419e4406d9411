# frozen_string_literal: true

# `call.rb LARDER DIRECTORY [ROW…]`, with a server at REDIS_SOCKET: whole runs of `larder call` and of redis-cli.
require "etc"
require "open3"
require "tempfile"
require_relative "comparison"

# A shell starts each run, since a fork of this process would take longer than either command.
LOOP = 'count=$1 input=$2; shift 2; while [ $((count -= 1)) -ge 0 ]; do "$@" <"$input" || exit; done'

def run(command, words, input = "", count: 1)
  Tempfile.create do |file|
    File.write(file, input)
    output, status = Open3.capture2("sh", "-c", LOOP, "sh", count.to_s, file.path, *command, *words)
    status.success? ? output : raise("#{command.first} failed")
  end
end

larder = [ARGV.shift, "--directory", ARGV.shift, "--store", "call"]
run(larder, ["create", "--owner", Etc.getpwuid.name])
sides = [[*larder, "call"], ["redis-cli", "-s", ENV.fetch("REDIS_SOCKET")]]
comparison = Comparison.new("larder call", ARGV, rounds: 11, round_seconds: 0.5)
peer_name = run(["redis-cli"], ["--version"]).chomp

rows = {
  "GET" => [%w[GET k], ""],
  "ZREVRANGE of 10 among 1M" => [%w[ZREVRANGE z 0 9 WITHSCORES], ""],
  "ZRANGE of all 1M" => [%w[ZRANGE z 0 -1], ""],
  "10,000 lines of input" => [[], Array.new(10_000) { |number| "ZSCORE z m:#{number}\n" }.join]
}.select { |name, _| comparison.wanted?(name) }
exit if rows.empty?

adds = (0...1_000_000).each_slice(100).map { |slice| "ZADD z #{slice.map { "#{_1} m:#{_1}" }.join(" ")}\n" }
sides.each { |command| run(command, [], "SET k hello\n#{adds.join}") }
rows.each do |name, (words, input)|
  expected = run(sides.last, words, input)
  ours, peer = sides.map do |command|
    ->(count) { run(command, words, input, count:) == expected * count or raise "#{name} differs" }
  end
  comparison.row(name, larder: ours, peer:, peer_name:, target: 2)
end

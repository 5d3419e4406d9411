# frozen_string_literal: true

require_relative "../test_helper"
require "redis"
require "larder/redis_driver"

class RedisDriverTest < LarderTest
  # One command for each form of reply.
  COMMANDS = <<~TEXT.lines.flat_map { |line| line.split(";") }.map(&:split)
    PING; SET k 1; GET k; GET no; INCRBYFLOAT k 0.5; EXPIRE k 100; TYPE k; MGET k no
    HSET h a 1; HGETALL h; HGETALL no; HINCRBYFLOAT h a 0.5; HRANDFIELD h -2 WITHVALUES; HSCAN h 0; HEXISTS h a
    SADD s a; SMEMBERS s; SMISMEMBER s a b; SSCAN s 0; RPUSH l a b c; LMPOP 1 l LEFT; BLPOP l 1; LPOP no 2
    ZADD z 1.5 a 2 b inf c 4 d 5 e 6 f 7 g; ZSCORE z a; ZMSCORE z c no; ZADD z INCR 1 b; ZINCRBY z 1 b
    ZSCAN z 0 MATCH a
    ZRANGE z 0 -1 WITHSCORES; ZUNION 1 z WITHSCORES; ZPOPMIN z; ZPOPMAX z 2; ZPOPMIN no; BZPOPMIN z 1
    ZMPOP 1 z MIN COUNT 2; ZRANDMEMBER z -2 WITHSCORES; PFADD p a; PFCOUNT p; DBSIZE; FLUSHALL
  TEXT

  def driver = Larder::RedisDriver.for(store)
  def redis = @redis ||= Redis.new(driver:)

  # `inspect` tells 1 from 1.0.
  def test_replies_are_those_of_a_server_in_both_protocols
    path = start_server
    [2, 3].each do |protocol|
      theirs, ours = [{}, { driver: }].map { |options| RedisClient.new(path:, protocol:, id: "test", **options) }
      COMMANDS.each { |command| assert_equal theirs.call_v(command).inspect, ours.call_v(command).inspect, command }
      %i[pipelined multi].each do |way|
        send_all = ->(batch) { COMMANDS.each { |command| batch.call_v(command) } }

        assert_equal theirs.public_send(way, &send_all).inspect, ours.public_send(way, &send_all).inspect
      end
    end
  end

  def test_redis_rb
    assert_equal ["PONG", "OK", true], [redis.ping, redis.set("k", "Más", ex: 60), redis.zadd("z", 1.5, "a")]
    assert_equal ["Más", [["a", 1.5]]], (redis.pipelined { [_1.get("k"), _1.zrange("z", 0, -1, with_scores: true)] })
    assert_match(/\A7\./, redis.info.fetch("redis_version"))
    assert_equal "Más", store.structures.get("k")
    assert_nil(redis.watch("k") { store.structures.del("k") && redis.multi { _1.set("k", 1) } })
  end

  def test_errors_have_the_clients_classes_and_name_the_store
    redis.rpush("l", "a")

    assert_match(/\AWRONGTYPE.*\(larder:test\)/, assert_raises(Redis::WrongTypeError) { redis.incr("l") }.message)
    assert_raises(Redis::WrongTypeError) { redis.multi { _1.incr("l") } }
    assert_raises(Redis::OutOfMemoryError) { redis.setrange("k", 100 << 20, "x") }
    assert_match(/'eval'/, assert_raises(Redis::CommandError) { redis.eval("return 1") }.message)
    assert_match(/'subscribe'/, assert_raises(Redis::CommandError) { redis.subscribe("a") { nil } }.message)
    assert_raises(ArgumentError) { Redis.new(driver: Larder::RedisDriver).ping }
    assert_equal 1, redis.llen("l")
  end

  def test_a_wait_ends_at_the_clients_timeout
    client = RedisClient.new(driver:, read_timeout: 0.01)

    assert_raises(RedisClient::ReadTimeoutError) { client.call("BLPOP", "jobs", 0) }
    assert_raises(RedisClient::ReadTimeoutError) { client.blocking_call(0.01, "BLPOP", "jobs", 0) }
    assert_nil client.blocking_call(false, "BLPOP", "jobs", 0.05)
    assert_nil redis.blpop("jobs", timeout: 0.01)
  end

  def test_an_interrupted_pipeline_leaves_nothing_behind
    assert_raises(Timeout::Error) do
      Timeout.timeout(0.05) { redis.pipelined { [_1.blpop("jobs", timeout: 0), _1.incr("n")] } }
    end
    redis.rpush("jobs", "first")

    assert_equal [nil, 1], [redis.get("n"), redis.llen("jobs")]
  end

  def test_a_forked_child_goes_on_with_the_client
    redis.ping
    consumer = child { redis.brpop("jobs", timeout: 0) }
    redis.lpush("jobs", "first")

    assert_equal %w[jobs first], consumer.result
  end

  private

  def start_server
    path = File.join(directory, "redis.sock")
    child { exec("redis-server", "--port", "0", "--unixsocket", path, "--save", "", out: File::NULL) }
    wait_until("Redis listens") do
      RedisClient.new(path:).call("PING") && path
    rescue RedisClient::ConnectionError
      false
    end
  end
end

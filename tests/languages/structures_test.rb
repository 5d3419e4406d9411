# frozen_string_literal: true

require "json"
require "minitest/autorun"
require "tmpdir"
require_relative "faces"

# Each language changes the same structures, and all of them see the same replies.
class StructuresTest < Minitest::Test
  def setup
    directory = Dir.mktmpdir(nil, ENV.fetch("STORES"))
    @ruby = Larder::Store.open(Faces::STORE, directory:, size: "16M").structures
    _, @php, _, _, @c, @command = Faces.all(directory)
  end

  def test_a_sorted_set_that_all_of_them_write
    @ruby.zadd("board", 0.1, "Más")
    @php.php('Larder\Store::default()->structures()->zadd("board", -INF, "a b");')
    @c.command("ZADD", "board", "1e3", "c")
    @command.command("ZINCRBY", "board", "-0.5", "c")
    expected = ["a b", "-inf", "Más", "0.1", "c", "999.5"]

    assert_equal [expected] * 4, replies("ZRANGE", "board", "-inf", "+inf", "BYSCORE", "WITHSCORES")
  end

  def test_php_and_ruby_write_numbers_alike
    @ruby.rpush("ruby", -7, 0.1, 60.0, 1e300)
    @php.php('Larder\Store::default()->structures()->rpush("php", -7, 0.1, 60.0, 1e300);')

    %w[ruby php].each { |key| assert_equal [%w[-7 0.1 60 1e+300]] * 4, replies("LRANGE", key, "0", "-1") }
  end

  def test_each_wakes_a_consumer_in_another_language
    consumer = Thread.new { @c.command("BLPOP", "second", "60") }
    relay = Thread.new { @php.php('Larder\Store::default()->structures()->brpoplpush("first", "second", 60);') }
    @command.command("RPUSH", "first", "job")

    assert_equal ["", %w[second job]], [relay.value, consumer.value]
  end

  private

  def replies(*words)
    php = @php.php("echo json_encode(Larder\\Store::default()->structures()->call(...#{words.to_json}));")
    [@ruby.call(*words), JSON.parse(php), @c.command(*words), @command.command(*words)]
  end
end

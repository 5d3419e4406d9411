# frozen_string_literal: true

require "minitest/autorun"
require "open3"
require "timeout"
require "tmpdir"
require "larder"

# The programs in examples/recipes.
class RecipesTest < Minitest::Test
  def setup
    @directory = Dir.mktmpdir(nil, ENV.fetch("STORES"))
  end

  def teardown
    FileUtils.remove_entry(@directory)
  end

  def test_ruby_drains_what_php_queues_though_workers_are_killed
    db = Larder::Store.open("recipes", directory: @directory).structures
    3.times do |round|
      kill_once(-> { db.hget("sales", "orders").to_i > round * 20_000 }, "queue_drain.rb", "a", "0") do
        assert_equal "Queued 20000 orders\n", recipe("queue_fill.php", "20000")
      end
    end

    assert_equal "60000 orders so far, worth 33000000 cents\n", recipe("queue_drain.rb", "a", "0.01")
    assert_equal 0, db.exists("orders", "orders:in-hand:a")
  end

  def test_leaderboard
    assert_equal <<~TEXT, recipe("leaderboard.php")
      The best of 1000000 players:
            1. player:982321, 999999
            2. player:964642, 999998
            3. player:946963, 999997
      Around player:42, who has just won:
       666901. player:857221, 333099
       666902. player:42, 333098.5
       666903. player:839542, 333098
    TEXT
  end

  def test_online
    assert_equal "Online: ann, bob, eve, dee\nAnn's friends online: bob, dee\n", recipe("online.rb")
  end

  def test_visitors
    *days, week = recipe("visitors.php").lines.map { |line| Integer(line.split.last) }

    assert_equal 7, days.size
    days.each { |count| assert_in_epsilon 20_000, count, 0.03 }
    assert_in_epsilon 80_000, week, 0.03
  end

  private

  def command(name, *arguments)
    php = ["php", "-n", "-dextension=#{ENV.fetch("LARDER_SO")}"]
    runner = name.end_with?(".php") ? php : [RbConfig.ruby, "-Iruby-gem/lib"]
    [{ "LARDER_DIRECTORY" => @directory }, *runner, "examples/recipes/#{name}", *arguments]
  end

  def recipe(...)
    output, status = Open3.capture2e(*command(...))

    assert_predicate status, :success?, output
    output
  end

  def kill_once(condition, *program)
    pid = spawn(*command(*program))
    yield
    Timeout.timeout(60) { sleep 0.001 until condition.call }
  ensure
    Process.kill(:KILL, pid)
    Process.wait(pid)
  end
end

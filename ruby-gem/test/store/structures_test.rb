# frozen_string_literal: true

require_relative "../test_helper"

class StructuresTest < LarderTest
  def db = @db ||= store.structures

  def test_named_methods_shape_their_replies
    assert_identical [true, nil, "v"], [db.set("k", "v", ex: 60), db.set(:k, "w", nx: true), db.set("k", 1, :get)]
    assert_identical ["string", 2.5, true], [db.type("k"), db.incrbyfloat("k", 1.5), db.expire("k", 60.0)]
    db.zadd("board", 120, "ann", 0.1, "Más")

    assert_identical({ "ann" => 120.0, "Más" => 0.1 }, db.zrange("board", 0, -1, rev: true, withscores: true))
    assert_identical ["ann"], db.zrangebyscore("board", -Float::INFINITY, "+inf", withscores: false, limit: [1, 5])
    assert_identical ["0", { "ann" => 120.0 }], db.zscan("board", 0, match: "a*")
    assert_identical [120.0, nil], db.zmscore("board", %w[ann no])
  end

  def test_call_gives_the_raw_reply
    assert_equal ["OK", 1], [db.call("SET", "k", "v"), db.call(:zadd, "board", [[120, "ann"]])]
    assert_equal [%w[ann 120], nil], [db.call(%w[ZRANGE board 0 9 WITHSCORES]), db.call("LPOP", "no")]
  end

  def test_hashes_stand_for_pairs_and_strings_keep_their_bytes
    db.hset("h", name: "é".encode("ISO-8859-1"), 2**70 => Class.new(String).new("x"))
    db.zadd("z", :nx, { "ann" => 3, 9 => 1.5 })

    assert_identical({ "name" => "\xE9".b, (2**70).to_s.encode("UTF-8") => "x" }, db.hgetall("h"))
    assert_equal({ "9" => 1.5, "ann" => 3.0 }, db.zrange("z", 0, -1, :withscores))
  end

  def test_bad_calls_raise_and_change_nothing
    db.rpush("l", "a")

    assert_match(/\AWRONGTYPE/, assert_raises(Larder::CommandError) { db.incr("l") }.message)
    assert_match(/'EVAL'/, assert_raises(Larder::CommandError) { db.call("EVAL", "return 1", 0) }.message)
    %i[get call].each { |name| assert_raises(Larder::CommandError) { db.public_send(name) } }
    [nil, true, Object.new, 1r, [].tap { _1 << _1 }, { id: 1 }].each do |bad|
      assert_raises(TypeError) { db.rpush("l", "b", bad) }
    end
    assert_raises(TypeError) { db.hset("h", a: true) }
    assert_raises(TypeError) { db.mset("ids", [1, 2, 3]) }
    assert_raises(TypeError) { db.set("k", "v", {}.tap { _1[:ex] = _1 }) }
    assert_raises(Larder::FullError) { db.rpush("l", "x" * (15 << 20)) }
    assert_equal [["l"], ["a"]], [db.keys("*"), db.lrange("l", 0, -1)]
  end

  def test_a_list_cannot_pass_for_a_key_or_a_value
    [["v"], ["v", "EX", 1], { admin: true }].each do |value|
      %i[set setnx].each { |name| assert_raises(TypeError) { db.public_send(name, "k", value) } }
    end
    assert_raises(TypeError) { db.rpush(%w[l a], "b") }
    assert_equal 0, db.dbsize
  end

  def test_replies_survive_the_collector
    fields = (1..20).to_h { |number| ["field #{number}", "value" * number] }
    db.hset("h", fields)
    GC.stress = 1
    replies = db.transaction { |tx| tx.hscan("h", 0, count: 100) }
    GC.stress = false

    assert_equal [["0", fields]], replies
  ensure
    GC.stress = false
  end

  def test_a_transaction_returns_each_reply_in_its_own_form
    kept = nil
    replies = db.transaction(watch: "a") do |tx|
      (kept = tx).set("a", 1)
      tx.zincrby("z", 2, "m")
      tx.call("ZSCORE", "z", "m")

      assert_nil db.get("a")
    end

    assert_identical [true, 2.0, "2"], replies
    assert_match(/is over/, assert_raises(RuntimeError) { kept.incr("a") }.message)
  end

  def test_a_transaction_that_cannot_run_changes_nothing
    assert_nil db.transaction(watch: %w[a b]) { |tx| [tx.incr("n"), db.set("b", 1)] }
    assert_raises(KeyError) { db.transaction { |tx| [tx.incr("n"), raise(KeyError)] } }
    catch(:out) { db.transaction { |tx| [tx.incr("n"), throw(:out)] } }

    assert_nil db.get("n")
    error = assert_raises(Larder::CommandError) { db.transaction { |tx| [tx.incr("n"), tx.lpop("b")] } }
    assert_match(/\AWRONGTYPE.*command 2/, error.message)
  end

  def test_threads_in_several_processes_lose_no_update
    add_one = -> { nil until db.transaction(watch: "n") { |tx| tx.set("n", db.get("n").to_i + 1) } }
    db
    race(3) { Array.new(3) { Thread.new { 200.times { add_one.call } } }.each(&:join).size }

    assert_equal "1800", db.get("n")
  end

  def test_a_blocked_thread_lets_the_others_run
    consumer = blocked { db.blpop(%w[other jobs], 0) }

    assert_nil db.blpop("other", 0.01)
    db.rpush("jobs", "first")

    assert_equal %w[jobs first], consumer.value
  end

  def test_a_blocked_fiber_lets_the_others_run
    popped = nil
    db
    Thread.new do
      Fiber.set_scheduler(Scheduler.new)
      Fiber.schedule { popped = db.blpop("jobs", 60) }
      Fiber.schedule { db.rpush("jobs", "first") }
    end.join

    assert_equal %w[jobs first], popped
  end

  def test_timeout_and_kill_end_a_wait_and_take_nothing
    assert_raises(Timeout::Error) { Timeout.timeout(0.02) { db.blpop("jobs", 0) } }
    200.times do
      consumer = blocked { db.blpop("jobs", 0) }
      # The push wakes it, but it cannot run before it is killed.
      db.rpush("jobs", "job")
      popped = consumer.kill.value

      assert_equal ["job"], [popped&.last, db.lpop("jobs")].compact
    end
  end

  def test_ctrl_c_ends_a_wait
    db
    consumer = child do
      trap("INT", "DEFAULT")
      db.set("ready", 1)
      db.blpop("jobs", 0)
    rescue Interrupt
      :interrupted
    end
    wait_until("it is ready") { db.get("ready") }
    sleep 0.02
    Process.kill(:INT, consumer.pid)

    assert_equal :interrupted, consumer.result
  end

  private

  # Interrupts reach it only while it waits, so that its result is not lost on the way out.
  def blocked(&wait)
    db
    thread = Thread.new { Thread.handle_interrupt(Object => :on_blocking) { Thread.current[:reply] = wait.call } }
    Thread.pass while thread.status == "run"
    thread.define_singleton_method(:value) { join[:reply] }
    thread
  end
end

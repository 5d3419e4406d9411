# frozen_string_literal: true

require_relative "../test_helper"

class ConcurrencyTest < LarderTest
  def test_one_of_eight_processes_adds_a_key
    store

    assert_equal 1, race(8) { |number| store.add("k", number) }.count(true)
  end

  def test_threads_in_several_processes_count_exactly
    store
    race(3) { Array.new(3) { Thread.new { 2000.times { store.increment("n") } } }.each(&:join).size }

    assert_equal 18_000, store.get("n")
  end

  def test_a_long_string_is_never_mixed_or_missed
    store.set("k", "a" * 100_000)
    child { ("a".."z").cycle { |letter| store.set("k", letter * 100_000) } }
    seen = Array.new(2000) { store.get("k").then { |text| text.count(text[0]) } }

    assert_equal [100_000], seen.uniq
  end

  def test_a_stopped_writer_holds_up_only_the_thread_that_waits_for_it
    patient = Larder::Store.open("test", directory:, timeout: 600)
    writer = stopped_writer("test", directory:)
    waiter = Thread.new { patient.set("contended", "mine") }
    wait_until("the thread sleeps") { waiter.status == "sleep" }

    assert_raises(Timeout::Error) { Timeout.timeout(0.05) { patient.increment("contended") } }
    assert_predicate waiter, :alive?
    Process.kill(:KILL, writer.pid)

    assert_equal [true, "mine"], [waiter.value, patient.get("contended")]
  end

  def test_long_calls_are_interrupted_while_they_wait_for_a_stopped_writer
    patient = Larder::Store.open("test", directory:, timeout: 600)
    stopped_writer("test", directory:)
    # One of these keys soon falls under the writer's lock.
    claim = -> { 1.step { |number| patient.remember("key #{number}") { number } } }

    [-> { patient.clear }, -> { patient.verify }, claim].each do |call|
      assert_equal :interrupted, child { interrupted(call) }.result
    end
  end

  def test_storing_a_computed_value_or_a_session_is_interrupted_and_both_are_then_released
    # The smallest store has one lock for all keys.
    patient = Larder::Store.open("small", directory:, size: "1M", timeout: 600, wait: 600)
    calls = [
      Fiber.new { patient.remember("k") { Fiber.yield } },
      Fiber.new { patient.session("id") { |session| Fiber.yield || session.write("data", ttl: 60) } }
    ].each(&:resume)
    writer = stopped_writer("small", directory:)

    assert_equal(%i[interrupted interrupted], calls.map { |call| interrupted(-> { call.resume }) })
    Process.kill(:KILL, writer.pid)
    other = child { [patient.remember("k") { "theirs" }, patient.session("id", &:read)] }

    assert_equal ["theirs", nil], other.result
  end

  def test_a_call_goes_on_after_a_signal_that_raises_nothing
    patient = Larder::Store.open("test", directory:, timeout: 600)
    writer = stopped_writer("test", directory:)
    cleared = child do
      trap(:USR1) { Process.kill(:KILL, writer.pid) }
      Thread.new { wait_until("it waits") { Thread.main.status == "sleep" } && Process.kill(:USR1, Process.pid) }
      patient.clear && patient.keys
    end

    assert_empty cleared.result
  end

  def test_publishing_a_list_is_interrupted_and_its_load_is_then_released
    patient = Larder::Store.open("small", directory:, size: "1M", timeout: 600, wait: 600)
    call = Fiber.new { patient.remember_list("k") { Fiber.yield || [1] } }.tap(&:resume)
    writer = stopped_writer("small", directory:)

    assert_equal :interrupted, interrupted(-> { call.resume })
    Process.kill(:KILL, writer.pid)

    assert_equal [2], child { patient.remember_list("k") { [2] }.to_a }.result
  end

  def test_a_wait_for_room_is_interrupted
    patient = Larder::Store.open("small", directory:, size: "1M", timeout: 600)
    call = Fiber.new { patient.remember_list("k") { Fiber.yield || Array.new(400) { random.bytes(1000) } } }
    call.resume
    2000.times { |key| patient.set("key #{key}", "x" * 1000) }
    stopped_writer("small", directory:)

    assert_equal :interrupted, interrupted(-> { call.resume })
  end

  def test_publishing_a_list_goes_on_after_a_signal_that_raises_nothing
    patient = Larder::Store.open("small", directory:, size: "1M", timeout: 600)
    call = Fiber.new { patient.remember_list("k") { Fiber.yield || [1, 2] } }.tap(&:resume)
    writer = stopped_writer("small", directory:)
    handler = trap(:USR1) { Process.kill(:KILL, writer.pid) }
    Thread.new { wait_until("it waits") { Thread.main.status == "sleep" } && Process.kill(:USR1, Process.pid) }

    assert_equal [1, 2], call.resume.to_a
  ensure
    trap(:USR1, handler) if handler
  end

  def test_waiting_for_a_stopped_writer_ends_at_the_timeout
    stopped_writer("test", directory:)
    hasty = Larder::Store.open("test", directory:, timeout: "50ms")

    assert_match(/over 50ms/, assert_raises(Larder::TimeoutError) { hasty.set("contended", 1) }.message)
  end

  private

  def interrupted(call)
    Timeout.timeout(0.05, Timeout::Error) { call.call }
  rescue Timeout::Error
    :interrupted
  end
end

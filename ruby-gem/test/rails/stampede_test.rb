# frozen_string_literal: true

require_relative "rails_helper"

class StampedeTest < RailsTest
  OPTIONS = { expires_in: 3600, race_condition_ttl: 300 }.freeze

  def test_one_of_eight_processes_recomputes_an_expired_key
    cache.write("k", "old", expires_in: 0.02, race_condition_ttl: 300)
    wait_until("it expires") { !cache.exist?("k") }
    results = race(8) do
      value = cache.fetch("k", **OPTIONS) { wait_until("the others are served") { store.get("served") == 7 } && "new" }
      value.tap { store.increment("served") }
    end

    assert_equal({ "old" => 7, "new" => 1 }, results.tally)
    Time.stub(:now, Time.now + 3000) { assert_equal "new", cache.read("k") }
  end

  def test_one_of_eight_processes_computes_a_cold_key
    assert_equal [1] * 8, race(8) { cache.fetch("k", **OPTIONS) { sleep(0.05) && store.increment("runs") } }
  end

  def test_one_of_eight_processes_computes_a_new_version
    cache.write("k", "old", version: 1)

    assert_equal [1] * 8, race(8) { cache.fetch("k", version: 2, **OPTIONS) { sleep(0.05) && store.increment("runs") } }
  end

  class Counted
    LOADS = Queue.new
    def marshal_dump = nil
    def marshal_load(_) = LOADS << self
  end

  def test_a_waiter_decodes_the_value_once
    finished = Queue.new
    computer = sleeping { cache.fetch("k", **OPTIONS) { finished.pop } }
    waiter = sleeping { cache.fetch("k", **OPTIONS) { flunk } }
    finished << Counted.new

    assert_equal [Counted, Counted, 1], [computer.value.class, waiter.value.class, Counted::LOADS.size]
  end

  def test_a_waiter_takes_over_from_a_killed_process
    holder = computing_child
    waiter = sleeping { cache.fetch("k", **OPTIONS) { "mine" } }
    Process.kill(:KILL, holder.pid)

    assert_equal "mine", waiter.value
  end

  def test_waiting_can_be_interrupted
    computing_child

    assert_raises(Timeout::Error) { Timeout.timeout(0.05) { cache.fetch("k", **OPTIONS) { flunk } } }
    assert sleeping { cache.fetch("k", **OPTIONS) { flunk } }.kill.join(PATIENCE_SECONDS)
  end

  def test_waiting_ends_after_race_condition_ttl
    computing_child

    assert_equal "mine", Timeout.timeout(20) { cache.fetch("k", race_condition_ttl: 0.05) { "mine" } }
  end

  def test_a_block_that_ends_without_a_value_frees_the_key
    assert_raises(KeyError) { cache.fetch("k", **OPTIONS) { raise KeyError } }
    assert_nil Thread.new { Timeout.timeout(20) { cache.fetch("k", **OPTIONS, skip_nil: true) { nil } } }.value
    sleeping { cache.fetch("k", **OPTIONS) { sleep } }.kill.join

    assert_equal 2, Timeout.timeout(20) { cache.fetch("k", **OPTIONS) { cache.fetch("k", **OPTIONS) { 1 } + 1 } }
  end

  def test_a_deleted_value_is_never_served
    cache.write("k", "old", **OPTIONS)
    cache.delete("k")

    assert_nil cache.fetch("k", **OPTIONS) { cache.read("k") }
  end

  def test_a_waiting_fiber_lets_the_computing_one_run
    values = []
    cache.read("open")
    Thread.new do
      Fiber.set_scheduler(Scheduler.new)
      2.times { |number| Fiber.schedule { values << cache.fetch("k", **OPTIONS) { sleep(0) && number } } }
    end.join

    assert_equal [0, 0], values
  end

  def setup
    store
    cache
  end

  private

  def computing_child
    child { cache.fetch("k", **OPTIONS) { store.set("computing", true) && sleep } }
      .tap { wait_until("the child computes") { store.get("computing") } }
  end

  def sleeping(&)
    Thread.new(&).tap { |thread| sleep(0.03) && wait_until("the thread sleeps") { thread.status == "sleep" } }
  end
end

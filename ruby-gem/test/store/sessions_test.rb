# frozen_string_literal: true

require_relative "../test_helper"

class SessionsTest < LarderTest
  def test_a_session_holds_bytes_that_the_cache_cannot_reach
    store.session("id") { |session| session.write("\xFF\0".b, ttl: 60) }
    store.clear

    assert_equal ["\xFF\0".b, true, []], [store.session("id", &:read), store.session?("id"), store.keys]
    store.session("id", &:destroy)

    assert_equal [nil, false], [store.session("id", &:read), store.session?("id")]
  end

  def test_threads_of_several_processes_lose_no_update
    race(3) { Array.new(3) { Thread.new { 50.times { increment } } }.each(&:join).size }

    assert_equal "450", store.session("id", &:read)
  end

  def test_a_wait_ends_in_an_error_or_an_interrupt_and_never_in_the_session
    held = store.session("id")
    hasty = Larder::Store.open("test", directory:, wait: 0.03)

    assert_match(/`wait`/, assert_raises(Larder::TimeoutError) { hasty.session("id") { flunk } }.message)
    assert_raises(Timeout::Error) { Timeout.timeout(0.03) { store.session("id") { flunk } } }
    held.close
    assert_raises(ArgumentError) { held.write("late", ttl: 60) }
    assert_nil store.session("id", &:read)
  end

  def test_a_killed_thread_unlocks_its_session
    inside = Queue.new
    holder = Thread.new { store.session("id") { inside.push(true) && sleep } }
    inside.pop
    holder.kill.join

    assert_equal :mine, store.session("id") { :mine }
  end

  private

  def increment
    store.session("id") do |session|
      count = session.read.to_i
      Thread.pass
      session.write((count + 1).to_s, ttl: 600)
    end
  end
end

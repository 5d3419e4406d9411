# frozen_string_literal: true

require "active_support/core_ext/object/instance_variables"
require_relative "rails_helper"

# Two hosts, which are two folders, and a real Redis.
class RemoteTest < RailsTest
  def setup
    socket = File.join(directory, "redis.sock")
    @url = "redis://:hunter2@#{socket}"
    @redis = spawn("redis-server", "--port", "0", "--unixsocket", socket, "--save", "", "--requirepass", "hunter2",
                   "--dir", directory, out: File::NULL)
    wait_until("Redis listens") { File.exist?(socket) }
  end

  def teardown
    Process.kill(:KILL, @redis)
    Process.wait(@redis)
    super
  end

  def host(**options)
    lookup(remote: @url, directory: Dir.mktmpdir("host", directory), timeout: 30, **options)
  end

  def test_hosts_share_entries_tags_and_counters
    here = host
    there = host
    here.write_multi({ "a" => [1], "b" => nil, Record.new(1, "v1") => "old" }, tags: ["t"], expires_in: 600)

    assert_equal({ "a" => [1], "b" => nil }, there.read_multi("a", "b", "none", Record.new(1, "v2")))
    assert_equal({ "a" => [1], "c" => [1] }, there.fetch_multi("a", "c") { there.read("a") })
    assert_equal [1, 3], [here.increment("n"), there.increment("n", 2)]
    here.invalidate("t")

    assert_empty here.read_multi("a", "b", "c")
    wait_until("the other host has heard") { there.read_multi("a", "b", "c").empty? }
    assert_equal 1, there.delete_multi(%w[a n none])
  end

  def test_a_store_takes_many_keys_at_once
    store = host.larder
    store.set_many({ a: 1, "b" => nil }, ttl: 600)

    assert_equal({ a: 1, "b" => nil }, host.larder.get_many([:a, "b", "none"]))
    assert_equal 2, store.delete_many(%w[a b none])
  end

  def test_other_threads_run_while_one_waits_for_the_server
    cache = host
    cache.write("k", 1)
    Process.kill(:STOP, @redis)
    Process.wait(@redis, Process::WUNTRACED)
    calls = [-> { cache.read("none") }, -> { cache.write("k", 2) }, -> { cache.increment("n") }]
    threads = calls.map { |call| Thread.new(&call) }
    wait_until("all are waiting") { threads.all? { |thread| thread.status == "sleep" } }
    GC.start
    Process.kill(:CONT, @redis)

    assert_equal [nil, true, 1], threads.map(&:value)
  end

  def test_a_thread_that_is_killed_as_it_waits_leaves_its_reply_to_nobody
    cache = host
    cache.increment("a", 1)
    cache.increment("b", 2)
    Process.kill(:STOP, @redis)
    Process.wait(@redis, Process::WUNTRACED)
    thread = Thread.new { cache.read("a") }
    wait_until("it is waiting") { thread.status == "sleep" }
    thread.kill
    Process.kill(:CONT, @redis)
    thread.join

    assert_equal [2, 1], [cache.read("b"), cache.read("a")]
  end

  def test_uploading_a_list_goes_on_after_a_signal_that_raises_nothing
    # The smallest store has one lock for all keys.
    patient = Larder::Store.open("small", directory:, size: "1M", remote: @url, timeout: 30)
    call = Fiber.new { patient.remember_list("k") { Fiber.yield || [1, 2] } }.tap(&:resume)
    writer = stopped_writer("small", directory:, remote: @url, &:verify)
    handler = trap(:USR1) { nil }
    signaller = child do
      20.times { sleep(0.01) && Process.kill(:USR1, Process.ppid) }
      Process.kill(:KILL, writer.pid)
    end

    assert_equal [1, 2], call.resume.to_a
  ensure
    signaller&.result
    trap(:USR1, handler) if handler
  end

  def test_without_the_server_a_request_goes_on_and_no_password_shows
    ActiveSupport::Cache::Store.logger = Logger.new(log = StringIO.new)
    cache = host
    Process.kill(:KILL, @redis)

    assert_equal("computed", cache.fetch("k", race_condition_ttl: 5, tags: ["t"]) { "computed" })
    refute cache.write("k", 1)
    assert_raises(Larder::UnavailableError) { cache.larder.set("k", 1) }
    assert_match(/UnavailableError/, log.string)
    refute_match(/hunter2/, [log.string, cache, cache.larder, cache.stats, cache.instance_values].inspect)
  ensure
    ActiveSupport::Cache::Store.logger = nil
  end

  def test_a_remote_needs_a_name
    assert_match(/set `name:`/, assert_raises(ArgumentError) { host(name: nil, private: false) }.message)
  end

  def test_a_private_store_ignores_the_remote
    refute_predicate host(private: true).larder, :remote?
  end
end

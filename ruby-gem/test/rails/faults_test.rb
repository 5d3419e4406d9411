# frozen_string_literal: true

require_relative "rails_helper"

class FaultsTest < RailsTest
  def setup
    ActiveSupport::Cache::Store.logger = Logger.new(@log = StringIO.new, level: :info)
  end

  def teardown
    ActiveSupport::Cache::Store.logger = nil
    super
  end

  def test_bad_options_raise_at_once
    assert_match(/sise/, assert_raises(ArgumentError) { lookup(sise: 1) }.message)
    assert_match(/`size`/, assert_raises(ArgumentError) { lookup(size: "big") }.message)
    assert_match(/name:/, assert_raises(ArgumentError) { lookup(store: "x") }.message)
    assert_match(/name:/, assert_raises(ArgumentError) { ActiveSupport::Cache::LarderStore.new("x") }.message)
  end

  def test_a_store_that_cannot_be_opened_raises_on_every_call
    File.chmod(0o666, store.path)
    File.rename(store.path, File.join(directory, "larder-open"))
    unsafe = lookup(name: "open")

    [-> { unsafe.read("k") }, -> { unsafe.fetch("k") { 1 } }, -> { unsafe.increment("k") }, lambda {
                                                                                              unsafe.clear
                                                                                            }].each do |call|
      assert_raises(Larder::AccessError, &call)
    end
  end

  def test_a_store_that_fails_later_gives_misses
    cache.write("k", 1)
    File.unlink(cache.larder.path)
    Dir.mkdir(cache.larder.path)
    wait_until("the store notices") { cache.read("k").nil? }

    assert_equal [2, 3, {}], [cache.fetch("k") { 2 }, cache.fetch("k", race_condition_ttl: 1) do
                                                        3
                                                      end, cache.read_multi("k")]
    assert_equal [nil, nil, false, false],
                 [cache.write("k", 1), cache.increment("k"), cache.delete("k"), cache.exist?("k")]
    assert_equal [{ "k" => 4 }, 0, nil], [cache.fetch_multi("k") { 4 }, cache.delete_matched("*"), cache.clear]
    assert_match(/ERROR.*Larder::Error: cannot open/, @log.string)
  end

  def test_a_value_that_does_not_fit_is_served_but_not_kept
    cache.write("k", "old")
    large = "x" * (17 << 20)

    assert_same large, cache.fetch("k", force: true) { large }
    refute cache.exist?("k")
    assert_match(/FullError.*size/, @log.string)
  end

  def test_faults_reach_the_error_reporter
    skip "Rails 6.1 has no error reporter" unless ActiveSupport.respond_to?(:error_reporter)

    reports = child do
      seen = []
      ActiveSupport.error_reporter ||= ActiveSupport::ErrorReporter.new
      ActiveSupport.error_reporter.subscribe(Module.new do
                                               define_singleton_method(:report) do |e, **|
                                                 seen << e.class
                                               end
                                             end)
      [cache.write("k", "text"), cache.increment("k"), seen]
    end

    assert_equal [true, nil, [Larder::CounterError]], reports.result
  end

  def test_an_error_in_the_block_is_the_callers
    assert_raises(Larder::FullError) { cache.fetch("k") { raise Larder::FullError } }
    assert_raises(Larder::FullError) { cache.fetch("k", race_condition_ttl: 1) { raise Larder::FullError } }
  end

  def test_the_log_describes_the_store_once
    3.times { cache.read("k") }

    assert_equal ["the cache is the store \"test\" at #{directory}/larder-test, of 16 MB"],
                 @log.string.scan(/Larder: (.*)/).flatten
  end
end

class FaultsThroughRailsTest < FaultsTest
  def lookup(**)
    super.extend(Agent)
  end
end

# frozen_string_literal: true

require_relative "rails_helper"

# What has gone wrong for the users of other stores.
class CasesTest < RailsTest
  include ActiveSupport::Testing::TimeHelpers

  def test_the_cache_keeps_the_original
    value = [+"original"]
    cache.write("k", value)
    value.first << "!"
    cache.read("k").push(1).first << "!"

    assert_equal ["original"], cache.read("k")
  end

  def test_strings_keep_their_encodings
    ["Más", "\xFF\xFE".b, "é".encode("UTF-16LE"), Marshal.dump([1, 2])].each do |text|
      cache.write("clé", text)

      assert_identical text, cache.read("clé".b)
      refute_predicate cache.read("clé"), :frozen?
    end
  end

  def test_nil_is_cached
    runs = 0
    2.times { assert_nil(cache.fetch("k") { (runs += 1) && nil }) }

    assert_equal [1, true], [runs, cache.exist?("k")]
  end

  def test_a_nil_key_is_taken_or_refused_as_by_memory_store
    outcomes = [ActiveSupport::Cache::MemoryStore.new, cache].map do |cache|
      [cache.write(nil, 1), cache.fetch(nil) { 2 }, cache.read_multi("a", nil), cache.delete_multi([nil])]
    rescue ArgumentError => e
      e.message
    end

    assert_equal(*outcomes)
  end

  def test_counters_start_from_anything_that_is_a_number
    [cache, lookup(coder: Marshal, namespace: "coded"), lookup(compress: true, namespace: "zip")].each do |store|
      store.write("plain", 1)
      store.write("raw", "1", raw: true)

      assert_equal [5, 2, 2], [store.increment("missing", 5), store.increment("plain"), store.increment("raw")]
      assert_equal [5, 2, 2], store.read_multi("missing", "plain", "raw").values
    end
  end

  def test_a_counter_keeps_its_first_expiry
    cache.increment("k", expires_in: 60)
    cache.increment("k", 1, { expires_in: 2000 })

    assert_equal 2, cache.read("k")
    travel(62) { assert_nil cache.read("k") }
  end

  def test_expiry_follows_rubys_clock
    cache.write("zero", 1, expires_in: 0)
    cache.write("in", 1, expires_in: 1.hour)
    cache.write("at", 1, expires_at: Time.now + 3600)

    assert_equal %w[in at], cache.read_multi("zero", "in", "at").keys
    travel_to(Time.now + 3602) { assert_empty cache.read_multi("in", "at") }
    travel_to(Time.utc(2001)) { assert cache.write("old", 1, expires_in: 60) && cache.exist?("old") }

    assert_equal %w[in at], cache.read_multi("old", "in", "at").keys
  end

  def test_expiry_follows_the_real_clock
    cache.write("k", 1, expires_in: 0.05)
    wait_until("it expires") { !cache.exist?("k") }

    assert_equal 2, cache.fetch("k") { 2 }
  end

  def test_read_multi_answers_under_the_callers_keys
    record = Record.new(1, "v1")
    list = ["views", record]
    cache.write_multi({ record => 1, list => 2 })
    hits = cache.read_multi(record, "miss", list, ["views", Record.new(1, "v2")])

    assert_equal [1, 2], hits.values
    hits.keys.zip([record, list]) { |found, given| assert_same given, found }
  end

  def test_a_class_that_has_gone_or_changed_is_a_miss
    stores = [cache, lookup(compress: true, compress_threshold: 1, namespace: "z"),
              lookup(coder: Marshal, namespace: "c")]
    self.class.const_set(:Passing, Struct.new(:a))
    stores.each { |store| store.write("k", self.class::Passing.new("a" * 1000)) }
    self.class.send(:remove_const, :Passing)

    stores.each { |store| assert_equal [nil, false, {}], [store.read("k"), store.exist?("k"), store.read_multi("k")] }
    self.class.const_set(:Passing, Struct.new(:a, :b))

    stores.each { |store| assert_equal :fresh, store.fetch("k") { :fresh } }
  ensure
    self.class.send(:remove_const, :Passing)
  end

  def test_clearing_and_matching_stay_in_the_namespace
    ours = lookup(namespace: -> { "a.*" })
    others = [cache, lookup(namespace: "ab")]
    [ours, *others].each { |store| store.write_multi(["fox", "dog", "b/fog", "\xFF\0".b, "bee"].index_with(1)) }

    assert_equal [2, 1, 1],
                 [ours.delete_matched(/\Afo|dog/), ours.delete_matched("*f?g"), ours.delete_matched("b[a-e]e")]
    assert_equal 1, ours.clear
    others.each { |store| assert_equal 4, store.read_multi("fox", "dog", "b/fog", "bee").size }
  end

  def test_a_killed_call_leaves_later_ones_right
    rows = (0..9).to_h { |number| ["key #{number}", Array.new(50) { { number:, time: Time.at(number) } }] }
    work = -> { rows.cycle { |key, value| cache.write([key], value) && cache.fetch([key]) { value } } }
    cache.write_multi(rows)
    3.times do
      assert_raises(Timeout::Error) { Timeout.timeout(0.002) { work.call } }
      Thread.new(&work).tap { sleep 0.002 }.kill.join

      assert_equal rows, cache.read_multi(*rows.keys)
    end
    assert_empty cache.larder.verify
  end

  def test_plain_values_are_stored_as_themselves
    long_key = "k" * 1000
    cache.write(long_key, { "id" => 1 }, version: 3, expires_in: 60)
    cache.larder.set("theirs", [1.5])

    assert_equal [{ "id" => 1 }, [1.5]], [cache.larder.get(long_key), cache.read("theirs")]
  end

  def test_compression_is_off_unless_asked_for
    text = "a" * 100_000
    cache.write("k", text)

    assert_operator cache.stats[:entry_bytes], :>, 100_000
    cache.write("k", text, compress: true)

    assert_operator cache.stats[:entry_bytes], :<, 1000
    assert_equal [text, { "k" => text }], [cache.read("k"), cache.read_multi("k")]
  end

  def test_cleanup_drops_only_expired_entries
    cache.write_multi({ "short" => 1 }, expires_in: 60)
    cache.write("long", 1)
    travel(62) { cache.cleanup }

    assert_equal ["long"], cache.larder.keys
  end

  def test_only_a_local_cache_that_is_asked_for_wraps_requests
    refute_respond_to cache, :middleware
    assert_respond_to lookup(local_cache: true), :middleware
  end
end

class CasesThroughRailsTest < CasesTest
  def lookup(**)
    super.extend(Agent)
  end
end

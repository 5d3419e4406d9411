# frozen_string_literal: true

require "bigdecimal"
require_relative "../test_helper"

class StoreTest < LarderTest
  def test_get_tells_a_miss_from_a_stored_nil
    store.set("nil", nil)

    assert_nil store.get("absent")
    assert_equal [1, nil], [store.get("absent", default: 1), store.get("nil", default: 1)]
    assert_equal [true, false], [store.has?("nil"), store.has?("absent")]
  end

  def test_conditional_writes
    assert_equal [false, true, false], [store.replace("k", 1), store.add("k", 2), store.add("k", 3)]
    assert_equal [2, true, 4], [store.get("k"), store.replace("k", 4), store.get("k")]
    assert_equal [true, false], [store.delete("k"), store.delete("k")]
  end

  def test_compare_and_swap_compares_whole_values
    store.set("k", { "n" => 1 })

    refute store.compare_and_swap("k", { "n" => "1" }, "no")
    refute store.compare_and_swap("absent", nil, "no")
    assert store.compare_and_swap("k", { "n" => 1 }, "yes")
    assert_equal "yes", store.get("k")
  end

  def test_compare_and_swap_takes_what_was_read_though_it_marshals_otherwise
    store.set("k", BigDecimal("10") + BigDecimal("0.5"))

    refute store.compare_and_swap("k", BigDecimal("11"), "no")
    assert store.compare_and_swap("k", store.get("k"), "yes")
  end

  def test_a_time_is_no_time_to_live
    assert_match(/seconds/, assert_raises(TypeError) { store.set("k", 1, ttl: Time.now + 60) }.message)
    assert store.set("k", 1, ttl: 60r)
  end

  def test_many_at_once
    store.set_many({ "a" => 1, b: nil })

    assert_equal({ a: 1, "b" => nil }, store.get_many([:a, "absent", "b"].each))
    assert_equal 2, store.delete_many(%w[a b absent])
  end

  def test_times_to_live
    store.set_many({ "zero" => 1, "shortened" => 1, "forever" => 1 })
    store.set("zero", 2, ttl: 0)
    store.set("far", 1, ttl: Float::INFINITY)

    assert_equal [true, false], [store.touch("shortened", 0.05), store.touch("absent", ttl: 1)]
    store.increment("counter", ttl: 0.05)
    store.add("last", 1, ttl: 0.05)
    wait_until("the last one expires") { !store.has?("last") }

    assert_equal %w[far forever], store.keys.sort
    assert_raises(ArgumentError) { store.set("k", 1, ttl: Float::NAN) }
    assert_raises(TypeError) { store.set("k", 1, ttl: "soon") }
  end

  def test_counters
    assert_equal [1, -4, -2], [store.increment("n"), store.increment("n", by: -5), store.increment("n", 2)]
    store.set_many({ "text" => "abc", "largest" => (2**63) - 1 })

    assert_raises(Larder::CounterError) { store.increment("text") }
    assert_raises(Larder::CounterError) { store.increment("largest") }
    assert_raises(TypeError) { store.increment("n", 1.5) }
  end

  def test_prefixes
    store.set_many({ "user:1" => 1, "user:2" => 2, "users" => 3 })

    assert_equal %w[user:1 user:2], store.keys("user:").sort
    assert_equal [2, 1, []], [store.delete_prefix("user:"), store.clear, store.keys]
  end

  def test_keys_are_bytes
    keys = ["", "a\0b", "\xFF".b, "é" * 16_384]
    keys.each_with_index { |key, number| store.set(key, number) }

    assert_equal([0, 1, 2, 3], keys.map { |key| store.get(key.b) })
    assert_equal keys.sort_by(&:b), store.keys.sort_by(&:b)
    assert_raises(TypeError) { store.get(1) }
    assert_raises(ArgumentError) { store.get("k" * (1 << 20)) }
  end

  def test_statistics
    store.set("k", 1)
    store.get_many(%w[k absent missing])

    assert_equal [16 << 20, 1, 1, 2, 1], store.stats.values_at(:size, :entries, :hits, :misses, :processes)
    assert_empty store.verify
  end

  def test_a_refused_value_never_leaves_a_stale_one
    store.set("k", "old")

    assert_raises(TypeError) { store.set("k", [1, -> {}]) }
    assert_equal "old", store.get("k")
    assert_match(/size/, assert_raises(Larder::FullError) { store.set("k", ["x" * (17 << 20)]) }.message)
    refute store.has?("k")
  end

  def test_a_value_that_does_not_fit_leaves_no_other_key_of_its_batch_stale
    store.set_many({ a: "old", b: "old", c: "old" })

    assert_raises(Larder::FullError) { store.set_many({ a: "new", b: "x" * (17 << 20), c: "new" }) }
    assert_equal({ a: "new", c: "new" }, store.get_many(%i[a b c]))
  end

  def test_bad_settings_are_named
    assert_match(/sise/, assert_raises(ArgumentError) { Larder::Store.open("x", directory:, sise: 1) }.message)
    assert_match(/`size`/, assert_raises(ArgumentError) { Larder::Store.temporary(size: "big") }.message)
    assert_raises(ArgumentError) { Larder::Store.open("../x", directory:) }
    assert_raises(ArgumentError) { Larder::Store.open(nil, directory:) }
    assert_empty Dir.children(directory)
  end

  def test_a_release_has_keys_of_its_own
    store.set("k", 1)

    assert_nil Larder::Store.open("test", directory:, release: "v2").get("k")
    assert_equal 1, Larder::Store.open("test", directory:).get("k")
  end

  def test_a_temporary_store_is_shared_with_forks_only
    temporary = Larder::Store.temporary(size: "4M")
    child { temporary.set("k", 1) }.result

    assert_equal [1, nil, nil], [temporary.get("k"), temporary.name, temporary.path]
    assert_nil Larder::Store.temporary(size: "4M").get("k")
  end
end

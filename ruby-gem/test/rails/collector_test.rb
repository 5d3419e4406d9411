# frozen_string_literal: true

require_relative "rails_helper"

class CollectorTest < RailsTest
  # Makes new objects on every call, which nothing else keeps alive.
  class Fresh
    def cache_key = +"fresh/1"
    def cache_version = [1, +"v1"]
  end

  def test_stress
    value = [{ "name" => "a", fresh_symbol.to_sym => [1.5e300, 2**62] }, { "name" => "b" }, { "name" => "c" }]
    expected = exercise(value)
    # A minor collection at every allocation: major ones would take minutes.
    results = child { (GC.stress = 1) && exercise(value).tap { GC.stress = false } }.result

    assert_identical expected, results
  end

  def test_compaction
    skip "this Ruby cannot compact" unless GC.respond_to?(:verify_compaction_references)
    values = RandomValues.new(random)
    moved = child do
      exercise(1)
      GC.verify_compaction_references(toward: :empty, (RUBY_VERSION < "3.2" ? :double_heap : :expand_heap) => true)
      GC.auto_compact = true
      300.times { values.next.then { |value| assert_identical [value] * 4, exercise(value).first(4) } }
      GC.stat(:total_moved_objects)
    end

    assert_operator moved.result, :>, 0
  end

  private

  def fresh_symbol
    "symbol #{random.rand}"
  end

  def exercise(value)
    key = ["views", Fresh.new, { page: 1 }]
    cache.write(key, value, expires_in: 1.hour, namespace: -> { +"n0" })
    store.set_many({ "k" => value, "long" => "x" * 5000, "object" => [1r] })
    [
      cache.read(key, namespace: "n0"), cache.read_multi(key, "miss", namespace: "n0").fetch(key), store.get("k"),
      cache.with_local_cache { cache.fetch("local", force: true) { value }.then { cache.read("local") } },
      store.get_many(%w[long object]), store.keys("lo").sort
    ]
  end
end

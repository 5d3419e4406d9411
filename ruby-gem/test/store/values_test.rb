# frozen_string_literal: true

require_relative "../test_helper"

class ValuesTest < LarderTest
  class Text < String; end

  def test_random_values_come_back_identical
    [RandomValues.new(random), RandomValues.new(random, scalars: RandomValues::SCALARS)].each do |values|
      500.times { values.next.then { |value| assert_identical value, round_trip(value) } }
    end
  end

  def test_what_a_map_or_a_string_cannot_say_is_kept
    noted = (+"text").tap { |text| text.instance_variable_set(:@note, 1) }

    [Hash.new(0), {}.compare_by_identity, { [1] => 2, nil => 3, 1.5 => 4 }, Text.new("x"),
     "\xFF".b.to_sym].each do |value|
      assert_identical [value], round_trip([value])
    end
    assert_equal 1, round_trip({ a: noted })[:a].instance_variable_get(:@note)
    assert Hash.ruby2_keywords_hash?(round_trip([Hash.ruby2_keywords_hash({ a: 1 })]).last)
    assert_raises(TypeError) { store.set("k", Hash.new { 1 }) }
  end

  def test_large_maps
    [*0..17, 128, 129, 1000].each do |size|
      map = (1..size).to_h { |number| ["key #{number}", "value #{number}"] }

      assert_identical [map, map], round_trip([map, map])
    end
  end

  # In quadratic time this takes minutes, which is beyond the patience for a child.
  def test_a_huge_map_is_read_in_linear_time
    assert_equal 700_000, child { round_trip((1..700_000).to_h { |number| [number, nil] }).size }.result
  end

  def test_values_are_snapshots
    value = { name: +"lamp", tags: [+"a"] }
    store.set("k", value)
    value[:name] << "!"
    store.get("k")[:tags].first << "!"

    assert_equal({ name: "lamp", tags: ["a"] }, store.get("k"))
  end

  def test_cycles
    copy = round_trip([1].tap { |list| list << { list: } })

    assert_same copy, copy.last[:list]
  end

  def test_a_small_value_with_a_vast_expansion
    copy = round_trip((1..60).reduce(["leaf"]) { |half, _| [half, half] })

    assert_same copy.first, copy.last
  end

  def test_deep_values_on_a_fibers_small_stack
    [511, 512, 600].each do |depth|
      value = (1..depth).reduce(1) { |inner, level| level.odd? ? [inner] : { a: inner } }

      assert_equal value, round_trip(value)
      assert_equal value, Fiber.new { round_trip(value) }.resume if depth < 600
    end
  end

  def test_a_class_that_has_gone_or_changed_is_a_miss
    self.class.const_set(:Passing, Struct.new(:a))
    store.set("k", [Passing.new(1)])
    self.class.send(:remove_const, :Passing)

    assert_equal :miss, store.get("k", default: :miss)
    self.class.const_set(:Passing, Struct.new(:a, :b))

    assert_equal :miss, store.get("k", default: :miss)
  ensure
    self.class.send(:remove_const, :Passing)
  end

  class Nested
    def marshal_dump = Thread.current[:store].get("inner")
    def marshal_load(dumped) = @parts = [dumped, Thread.current[:store].get("inner")]
    attr_reader :parts
  end

  def test_marshal_hooks_may_use_the_store
    Thread.current[:store] = store
    store.set("inner", %w[a b])

    assert_equal [%w[a b], %w[a b]], round_trip([Nested.new]).first.parts
  end

  private

  def round_trip(value)
    store.set("k", value)
    store.get("k", default: :miss)
  end
end

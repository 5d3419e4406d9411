# frozen_string_literal: true

require_relative "rails_helper"
require "active_model"

class TagsTest < RailsTest
  include ActiveSupport::Testing::TimeHelpers

  Product = Struct.new(:id) { extend ActiveModel::Naming }

  def test_records_and_models_are_tags
    cache.write("one", 1, tags: Product.new(1))
    cache.fetch("two", tags: [[Product.new(2)], nil, Product], namespace: "other") { 2 }
    cache.write_multi({ "three" => 3 }, tags: [:catalog, 3])

    assert cache.invalidate(Product.new(2))
    assert_equal [1, nil], [cache.read("one"), cache.read("two", namespace: "other")]
    cache.larder.invalidate("tags_test/products/1", "3")

    assert_empty cache.larder.keys
    assert_match(/no id/, assert_raises(ArgumentError) { cache.write("k", 1, tags: Product.new) }.message)
    assert_match(/not a Object/, assert_raises(ArgumentError) { cache.invalidate(Object.new) }.message)
  end

  def test_inner_tags_reach_the_outer_entries_on_misses_and_hits
    [false, true].each do |is_inner_cached|
      inner = -> { cache.fetch(["inner", Record.new(1, "v1")], tags: "t") { "a" } }
      inner.call if is_inner_cached
      page = -> { cache.fetch("page") { cache.fetch("middle", expires_in: 60) { inner.call } } }

      assert_equal %w[a a], [page.call, cache.read("page")]
      cache.invalidate("t")

      assert_equal [nil, nil], [cache.read("page"), cache.read("middle")]
    end
  end

  def test_only_tags_reach_an_outer_entry
    cache.write("inner", 1)
    cache.fetch("outer") { [cache.read("inner"), cache.read("missing")] }
    cache.write_multi("inner" => 2, "missing" => 2)

    assert_equal [1, nil], cache.read("outer")
  end

  def test_an_invalidation_while_computing_is_not_lost
    assert_equal "outdated", cache.fetch("k", tags: "t") { cache.larder.invalidate("t") && "outdated" }
    assert_nil cache.read("k")
  end

  def test_each_value_of_fetch_multi_has_its_own_tags
    cache.fetch_multi("a", "b", "c", tags: "all") { |name| cache.fetch("inner #{name}", tags: name) { name } }
    cache.fetch("outer") { cache.read_multi("b", "c") }
    cache.invalidate("b")

    assert_equal %w[a c], cache.read_multi("a", "b", "c", "outer").keys
    cache.invalidate("all")

    assert_empty cache.read_multi("a", "c")
  end

  def test_a_value_that_was_not_written_leaves_no_tags_behind
    cache.fetch("k", tags: "t", skip_nil: true) { nil }
    assert_raises(ZeroDivisionError) { cache.fetch_multi("k", "l", tags: "t") { |name| name == "k" ? 1 : 1 / 0 } }
    cache.write("k", 2)
    cache.invalidate("t")

    assert_equal 2, cache.read("k")
  end

  def test_an_entry_that_outlives_its_expiry_keeps_its_tags
    cache.fetch("k", expires_in: 10, race_condition_ttl: 60) { cache.fetch("inner", tags: "t") { "old" } }
    travel 20
    seen = cache.fetch("k", race_condition_ttl: 60) { [cache.read("k"), cache.invalidate("t") && cache.read("k")] }

    assert_equal ["old", nil], seen
  end

  def test_a_local_cache_hides_neither_tags_nor_invalidations
    cache.with_local_cache do
      cache.write("inner", 1, tags: "t")
      cache.fetch("one") { cache.read("inner") }
      cache.fetch("many") { cache.read_multi("inner") }
      cache.fetch("fetched") { cache.fetch_multi("inner") { flunk } }
      cache.invalidate("t")

      assert_empty cache.read_multi("inner", "one", "many", "fetched")
    end
  end
end

class TagsThroughRailsTest < TagsTest
  def cache
    @cache ||= lookup.extend(Agent)
  end
end

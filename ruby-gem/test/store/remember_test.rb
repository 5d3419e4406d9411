# frozen_string_literal: true

require_relative "../test_helper"

class RememberTest < LarderTest
  READS = {
    get: [-> { store.get("k") }, -> { store.set("k", 2) }],
    has: [-> { store.has?("k") }, -> { store.delete("k") }],
    tag: [-> { store.get_many(["k"]) }, -> { store.invalidate(:t) }],
    miss: [-> { store.get("new") }, -> { store.add("new", 1) }],
    no_list: [-> { store.list("m") }, -> { store.create_list("m", []) }],
    count: [-> { @list.count }, -> { @list.push({ "n" => 2 }) }],
    find: [-> { @list.find(0) }, -> { @list.remove(0) }],
    each: [-> { @list.to_a }, -> { @list.drop }],
    query: [-> { @list.where("n", ">", 0).to_a }, -> { store.create_list("l", []) }]
  }.freeze

  READS.each do |name, (read, change)|
    [false, true].each do |is_inner_cached|
      define_method("test_a_change_after_#{name}_reaches_the_outer_values_#{is_inner_cached}") do
        store.set("k", 1, tags: %w[t])
        @list = store.create_list("l", [{ "n" => 1 }])
        inner = -> { store.remember("inner") { instance_exec(&read).inspect } }
        inner.call if is_inner_cached

        assert_equal store.remember("outer", &inner), store.get("outer")
        instance_exec(&change)

        assert_empty store.get_many(%w[inner outer])
      end
    end
  end

  def test_every_write_takes_tags
    store.set_many({ a: 1, b: 2 }, tags: %w[x y])
    store.add(:c, 3, tags: :y)
    store.set(:d, 0)
    store.replace(:d, 4, ttl: 60, tags: ["y"])
    store.set(:e, 5, tags: ["x"])
    store.invalidate(%w[y z])

    assert_equal %w[e], store.keys
    assert_raises(TypeError) { store.set(:e, 6, tags: [1]) }
    assert_equal 5, store.get(:e)
  end

  def test_a_fallback_lasts_until_what_failed_is_there
    { remember: [:set, 7], remember_list: [:create_list, [7]] }.each do |failing, (filling, value)|
      store.remember("page") do
        store.public_send(failing, "prices") { raise IOError }
      rescue IOError
        "no prices"
      end

      assert store.has?("page")
      store.public_send(filling, "prices", value)
      refute store.has?("page")
    end
  end

  def test_one_of_eight_processes_computes
    results = race(8) do |number|
      store.remember("k", ttl: 60) do
        store.increment("computations")
        sleep 0.05
        number
      end
    end

    assert_equal [[results.first], 1], [results.uniq, store.get("computations")]
  end

  def test_others_take_the_stale_value_unless_it_is_invalidated
    store.remember("k", ttl: 0.01, stale: 600, tags: "t") { "old" }
    sleep 0.05
    computer = Fiber.new { store.remember("k", stale: 600, tags: "t") { Fiber.yield || "outdated" } }.tap(&:resume)

    assert_equal "old", store.remember("k", stale: 600) { flunk }
    store.invalidate("t")
    assert_raises(Timeout::Error) { Timeout.timeout(0.05) { store.remember("k", stale: 600) { flunk } } }
    assert_equal ["outdated", nil], [computer.resume, store.get("k")]
  end

  def test_each_fiber_and_thread_has_its_own_dependencies
    fibers = %w[a b].map { |key| Fiber.new { store.remember("page #{key}") { Fiber.yield || store.get(key) } } }
    fibers.each(&:resume)
    store.get("c")
    fibers.each(&:resume)
    store.remember("page c") { Thread.new { store.get("c") }.value }
    store.set_many({ a: 1, c: 1 })

    assert_equal ["page b", "page c"], store.keys("page").sort
  end

  def test_a_failure_stores_nothing_and_frees_the_key
    assert_raises(ZeroDivisionError) { store.remember("k") { 1 / 0 } }
    assert_raises(TypeError) { store.remember("k") { -> {} } }
    assert_raises(ArgumentError) { store.remember("k") }
    assert_equal 20 << 20, store.remember("k") { "x" * (20 << 20) }.size
    assert_equal 1, Timeout.timeout(20) { Thread.new { store.remember("k") { 1 } }.value }
  end

  def test_a_value_whose_class_has_gone_is_computed_again
    child { store.set("k", Object.const_set(:Gone, Class.new).new) }.result

    assert_equal [1, 1], [store.remember("k") { 1 }, store.get("k")]
  end
end

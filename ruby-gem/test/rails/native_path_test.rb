# frozen_string_literal: true

require_relative "rails_helper"

# Random calls give the same results, events and stored keys on the native path as through Rails' code.
class NativePathTest < RailsTest
  Param = Struct.new(:to_param)

  PARTS = [
    "a", "é", "", :a, 7, -1, 2**70, 1.5, nil, true, [], { b: 1, a: 2 }, Param.new("p"), 1..2,
    Record.new(1, "v1"), Record.new(1, "v2"), Record.new(1, nil), Record.new(2, 5), "k" * 300
  ].freeze
  OPTIONS = [
    { expires_in: 600 }, { expires_in: 0 }, { expires_in: nil }, { expires_in: 10.minutes }, { expires_in: 600r },
    { namespace: "n" }, { namespace: nil }, { namespace: -> { :n } }, { version: 1 }, { version: "é".b },
    { version: [1, 2] }, { version: false }, { unless_exist: true }, { raw: true }, { skip_nil: true },
    { force: true }, { compress: true, compress_threshold: 1 }, { race_condition_ttl: 5 }, { unknown: 1 }
  ].freeze
  STORE_OPTIONS = [{}, { namespace: "app", expires_in: 600 }, { max_key_size: 100 }].freeze

  def test_results_are_those_of_rails
    STORE_OPTIONS.each do |options|
      pair = stores(options)
      600.times do
        random_call.then do |call|
          assert_identical(*pair.map do |store|
                             run_call(store, *call)
                           end, call.inspect)
        end
      end

      assert_equal(*pair.map { |store| store.larder.keys.map(&:b).sort })
    end
  end

  def test_events_are_those_of_rails
    pair = stores(namespace: "app")
    600.times do
      call = random_call
      pattern = [/\Acache_/, *Larder::RailsCache::Events::ALL].sample(random:)
      heard = pair.map { |store| events(pattern) { run_call(store, *call) }.each { |_, payload| tidy(payload) } }

      assert_equal(*heard, call.inspect)
    end
  end

  def test_a_fetch_of_another_version_is_heard_once_with_race_condition_ttl
    cache.write("key", "old", version: 1)
    heard = events("cache_read.active_support") { cache.fetch("key", version: 2, race_condition_ttl: 5) { "new" } }

    assert_equal 1, heard.size
  end

  def test_nothing_is_served_once_rubys_clock_has_reached_its_expiry
    probes = [
      -> { cache.read("k") }, -> { cache.exist?("k") }, -> { cache.read_multi("k").any? }, -> { cache.delete("k") },
      -> { cache.increment("k") > 1 }, -> { !cache.write("k", 1, unless_exist: true) }
    ]
    (probes * 10).each_with_index do |probe, turn|
      cache.write("k", 1, turn % 12 < 6 ? { expires_in: 0.002 } : { expires_at: Time.now + 0.002 })
      expiry = Time.now + 0.002
      nil until Time.now >= expiry

      refute probe.call, "turn #{turn}"
    rescue ArgumentError
      # On a loaded machine expires_at has passed already, which Rails refuses.
      next
    end
  end

  def test_common_calls_build_no_rails_entry
    cache.write("warm", 1)
    key = ["views", Record.new(1, "v1")]
    built = 0
    TracePoint.new(:call) { |point| built += 1 if point.defined_class == ActiveSupport::Cache::Entry }.enable do
      cache.fetch(key, expires_in: 1.hour) { { id: 1 } }
      cache.fetch_multi(key, "other") { 1 }
      %i[read exist? read_multi delete increment].each { |operation| cache.public_send(operation, key) }
      events { cache.read("other") }
    end

    assert_equal 0, built
  end

  private

  def tidy(payload)
    payload.delete(:exception_object)
  end

  def stores(options)
    [lookup(**options, private: true), lookup(**options, private: true).extend(Agent)]
  end

  def random_name(depth = 2)
    # Rails cannot join binary to UTF-8, so binary stays out of arrays.
    return "\xFF".b if depth == 2 && random.rand(20).zero?
    return PARTS.sample(random:) if depth.zero? || random.rand(4).positive?

    Array.new(random.rand(3)) { random_name(depth - 1) }
  end

  def random_call
    options = OPTIONS.sample(random.rand(3), random:).reduce(:merge)
    value = [nil, 1, "2", "text" * 50, { id: [1] }, 1r].sample(random:)
    operations = %i[read read fetch fetch write write exist? delete increment decrement read_multi fetch_multi
                    write_multi delete_multi]
    [operations.sample(random:), random_name, random_name, value, options]
  end

  def run_call(store, operation, name, other, value, options)
    case operation
    when :write then store.write(name, value, options)
    when :write_multi then store.write_multi({ name => value, other => 3 }, options) && :written
    # Whether a counter that expires at once is still there depends on the tick of the clock.
    when :increment, :decrement then store.public_send(operation, name, 2, options&.reject { |_, given| given.eql?(0) })
    when :delete_multi then store.delete_multi([name, other], options)
    when :read_multi, :fetch_multi then store.public_send(operation, name, other, options.to_h) { value }
    else store.public_send(operation, name, options) { value }
    end
  rescue ArgumentError, TypeError, NoMethodError, EncodingError => e
    # Rails refuses some names. The native path may by then have written those before them.
    store.larder.clear if %i[write_multi fetch_multi].include?(operation)
    e.class
  end
end

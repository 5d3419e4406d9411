# frozen_string_literal: true

require_relative "rails_helper"

# However and whenever an agent attaches, it sees every call. Each patch is made in a fork of its own.
class AgentsTest < RailsTest
  Store = ActiveSupport::Cache::Store
  LarderStore = ActiveSupport::Cache::LarderStore
  Notifications = ActiveSupport::Notifications

  def test_prepending_onto_any_class
    [Store, LarderStore].product(%i[instrument read read_entry]).each do |target, name|
      assert_sees_reads("#{target}##{name}") { |spy| target.prepend(spy.call(name)) } unless unreached?(target, name)
    end
  end

  def test_including_extending_and_prepending_onto_the_object
    assert_sees_reads { |spy| LarderStore.include(spy.call(:instrument)) }
    assert_sees_reads { |spy| cache.extend(spy.call(:instrument)) }
    assert_sees_reads { |spy| cache.singleton_class.prepend(spy.call(:normalize_key)) }
    assert_sees_reads { |spy| Notifications.singleton_class.prepend(spy.call(:instrument)) }
  end

  def test_redefining_by_alias
    [Store, Notifications.singleton_class].each do |target|
      assert_sees_reads(target) do |_, seen|
        target.alias_method(:instrument_without_agent, :instrument)
        target.define_method(:instrument) { |*given, &block| seen.push(1) && instrument_without_agent(*given, &block) }
      end
    end
  end

  def test_filling_a_module_that_was_prepended_empty
    assert_sees_reads do |_, seen|
      Store.prepend(late = Module.new)
      cache.read("k")
      late.define_method(:instrument) { |*given, &block| seen.push(1) && super(*given, &block) }
    end
  end

  def test_subscribing_in_any_way
    ["cache_read.active_support", /cache/, nil].each do |pattern|
      assert_sees_reads(pattern.inspect) { |_, seen| Notifications.subscribe(pattern) { |*| seen << 1 } }
    end
    assert_sees_reads do |_, seen|
      Notifications.notifier = Notifications::Fanout.new.tap { |other| other.subscribe(/cache/) { |*| seen << 1 } }
    end
  end

  def test_patching_the_notifier_to_listen_without_a_subscription
    assert_sees_reads do |spy|
      Notifications::Instrumenter.prepend(spy.call(:instrument))
      Notifications::Fanout.prepend(Module.new { def listening?(_name) = true })
    end
  end

  def test_a_debug_log
    cache.write("k", 1)
    cache.logger = Logger.new(log = StringIO.new)
    cache.read("k")
    cache.write("k", 2)
    cache.mute { cache.delete("k") }

    assert_equal ["Cache read: k", "Cache write: k"], log.string.scan(/Cache \w+: k/)
  ensure
    cache.logger = nil
  end

  def test_the_native_path_returns_when_a_stub_is_removed
    Time.stub(:now, Time.now) { assert_nil cache.send(:shortcut) }

    refute_nil cache.send(:shortcut)
  end

  private

  # No store calls the abstract read_entry.
  def unreached?(target, name)
    target == Store && name == :read_entry
  end

  def assert_sees_reads(message = nil)
    cache.write("k", "value")
    outcome = child do
      seen = []
      cache.read("k")
      yield ->(name) { spy(name, seen) }, seen
      [cache.read("k"), seen.any?]
    end

    assert_equal ["value", true], outcome.result, message
  end

  def spy(name, seen)
    Module.new do
      define_method(name) { |*given, **options, &block| seen.push(name) && super(*given, **options, &block) }
    end
  end
end

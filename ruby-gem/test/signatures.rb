# frozen_string_literal: true

# Calls every public method under RBS's run-time checker, which raises when a call or its result
# does not fit sig/. It also fails if a public method has no signature.
require "rbs"
require "rbs/test"
require_relative "rails/rails_helper"

class SignaturesTest < RailsTest
  Environment = RBS::EnvironmentLoader.new.then do |loader|
    loader.add(path: Pathname(__dir__).join("../sig"))
    RBS::Environment.from_loader(loader).resolve_type_names
  end
  Builder = RBS::DefinitionBuilder.new(env: Environment)

  def test_store
    typed Larder::Store, singleton: true do |call|
      call.call(Larder::Store, :open, "test", directory:, size: 4 << 20)
      call.call(Larder::Store, :open_for, Process.euid, "test", directory:)
      call.call(Larder::Store, :temporary, size: "4M")
      call.call(Larder::Store, :validate, timeout: 0.5)
      call.call(Larder::Store, :derived_name, "Shop", :production, Pathname("/srv"))
    end
    typed Larder::Store do |call|
      %i[set add replace].each { |name| call.call(store, name, "k", 1, ttl: 60) }
      %i[get has? has increment touch keys each_key delete delete_prefix].each { |name| call.call(store, name, :k) }
      %i[name path remote? inspect stats verify clear structures].each { |name| call.call(store, name) }
      %i[get_many delete_many].each { |name| call.call(store, name, ["k"]) }
      call.call(store, :set_many, { "k" => 1 }, ttl: 0.5)
      call.call(store, :compare_and_swap, "k", 1, 2)
    end
  end

  def test_lists
    list = store.create_list("k", [{ id: 1 }], id: :id)
    typed Larder::Store, methods_of: Larder::ListMethods do |call|
      call.call(store, :create_list, :other, [1], ttl: 60, headers: { etag: "x" }, chunk_size: 10)
      call.call(store, :remember_list, "k", stale: 5) { [] }
      call.call(store, :list, "k")
      call.call(store, :lists)
    end
    typed Larder::Query do |call|
      %i[order select facets sum min max avg].each { |name| call.call(list.query, name, :id) }
      %i[each to_a first empty? count page inspect].each { |name| call.call(list.query, name) }
      %i[limit offset].each { |name| call.call(list.query, name, 1) }
      call.call(list.query, :where, :id, ">", 0)
      call.call(list.query, :any_of, :itself.to_proc)
      call.call(list.query, :near, :id, :id, 1, 1.5, 100)
    end
    typed Larder::RecordList do |call|
      %i[push <<].each_with_index { |name, number| call.call(list, name, { id: number + 2 }) }
      call.call(list, :update, 1, { a: 1 })
      %i[find has? has remove expire].each { |name| call.call(list, name, 600) }
      %i[name size length query headers ttl inspect drop].each { |name| call.call(list, name) }
    end
  end

  def test_sessions
    typed Larder::Store, methods_of: Larder::SessionMethods do |call|
      call.call(store, :session?, "id")
      call.call(store, :session, :other)
    end
    store.session("id") do |session|
      typed Larder::Session do |call|
        call.call(session, :write, "data", ttl: 60)
        %i[read destroy close].each { |name| call.call(session, name) }
      end
    end
  end

  # Each command gets "1" for every argument that it needs, on each type of key. Some of those calls succeed.
  def test_structures
    db = store.structures
    signatures = Builder.build_instance(TypeName("::Larder::Structures")).methods
    fills = [%w[SET 1 1], %w[RPUSH 1 1], %w[HSET 1 1 1], %w[SADD 1 1], %w[ZADD 1 1 1], %w[PING]]
    names = db.public_methods(false).grep_v(/\A(call|transaction|b[lrz]\w*(pop|move)\w*)\z/) - Object.instance_methods
    fitted = names.product(fills, [0, 1, 2]).select do |name, fill, extra|
      db.flushall && db.call(fill)
      signature = signatures.fetch(name)
      count = signature.method_types.first.type.required_positionals.size + extra
      assert_fits(signature, db, name, ["1"] * count, {})
    rescue Larder::CommandError
      false
    end

    assert_operator fitted.map(&:first).uniq.size, :>, names.size * 0.8
  end

  def test_cache_store
    typed ActiveSupport::Cache::LarderStore do |call|
      %i[read fetch exist? increment decrement read_multi delete_matched delete].each do |name|
        call.call(cache, name, "k")
      end
      %i[larder stats inspect clear cleanup].each { |name| call.call(cache, name) }
      call.call(cache, :write, "k", 1, { expires_in: 5 })
      call.call(cache, :write_multi, { "k" => 1 }, nil)
    end
  end

  private

  def typed(type, singleton: false, methods_of: type)
    name = TypeName("::#{type}")
    methods = (singleton ? Builder.build_singleton(name) : Builder.build_instance(name)).methods
    called = []
    yield(lambda do |receiver, method, *arguments, **keywords, &block|
      called << method
      assert_fits methods.fetch(method), receiver, method, arguments, keywords, &block
    end)

    assert_empty((singleton ? type.singleton_methods(false) : methods_of.public_instance_methods(false)) - called)
  end

  def assert_fits(signature, receiver, method_name, arguments, keywords, &block)
    value = receiver.public_send(method_name, *arguments, **keywords, &block)
    method_call = RBS::Test::ArgumentsReturn.return(arguments: keywords.empty? ? arguments : [*arguments, keywords],
                                                    value:)
    trace = RBS::Test::CallTrace.new(method_name:, method_call:, block_calls: [], block_given: !block.nil?)
    checker = RBS::Test::TypeCheck.new(self_class: receiver.class, builder: Builder, sample_size: 100,
                                       unchecked_classes: [])
    errors = checker.overloaded_call(signature, "##{method_name}", trace, errors: [])

    assert_empty(errors.map { |error| RBS::Test::Errors.to_string(error) })
  end
end

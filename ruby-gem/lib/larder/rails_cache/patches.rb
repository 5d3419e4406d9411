# frozen_string_literal: true

module Larder
  module RailsCache
    # Finds out whether anybody has redefined code that the native path would skip: a monitoring
    # agent on the store or on the notifications, or a test on the clock.
    #
    # Looking costs far more than a read, so hooks on the modules concerned count every change to
    # them, and a store looks again when the count has moved.
    module Patches
      # The native path stands in for these, so only a definition that it would not reach matters.
      ENTRY_POINTS = %i[
        read fetch write delete exist? increment decrement read_multi write_multi fetch_multi delete_multi
      ].freeze

      INTERNALS = %i[
        instrument instrument_multi _instrument merged_options normalize_options normalize_key truncate_key
        expand_and_namespace_key namespace_key expanded_key normalize_version expanded_version
        read_entry read_serialized_entry read_multi_entries write_entry write_serialized_entry write_multi_entries
        delete_entry delete_multi_entries serialize_entry deserialize_entry handle_expired_entry get_entry_value
      ].freeze

      OWN_SOURCE = %r{/active_support/(cache|cache/strategy/local_cache|cache/larder_store|notifications\b.*)\.rb\z}

      # Notes changes to a module's methods and ancestors.
      module ModuleHooks
        %i[include prepend].each { |name| define_method(name) { |*modules| super(*modules).tap { Patches.changed } } }

        private

        %i[method_added method_removed].each do |name|
          define_method(name) { |method| super(method).tap { Patches.changed } }
        end
      end

      # Notes changes to a single object's.
      module ObjectHooks
        def extend(*)
          super.tap { Patches.changed }
        end

        private

        %i[singleton_method_added singleton_method_removed].each do |name|
          define_method(name) { |method| super(method).tap { Patches.changed } }
        end
      end

      # Notes subscribers coming and going.
      module SubscriberHooks
        def subscribe(pattern = nil, *, **)
          super.tap { Patches.changed_for(pattern) }
        end

        def unsubscribe(subscriber_or_name)
          super.tap { Patches.changed_for(subscriber_or_name.try(:pattern) || subscriber_or_name) }
        end
      end

      # Notes a change of notifier.
      module NotifierHooks
        def notifier=(notifier)
          super
          Patches.changed
        end
      end

      # The count, in an array because Ruby reads that without a method call.
      CHANGES = [0] # rubocop:disable Style/MutableConstant

      class << self
        def changed
          CHANGES[0] += 1
        end

        def changed_for(pattern)
          changed unless pattern.is_a?(String) && !pattern.start_with?("cache_")
        end

        # Whether each event has a subscriber, or nil if a change to that might go unnoticed.
        def subscriptions(events)
          notifier = ActiveSupport::Notifications.notifier
          return unless notifier.instance_of?(ActiveSupport::Notifications::Fanout) &&
                        own?(watch(notifier), %i[listening? listeners_for all_listeners_for]) &&
                        own?(watch(ActiveSupport::Notifications), %i[notifier])

          # From Rails 7.1, listeners_for leaves out those that are silenced for the moment.
          all = notifier.respond_to?(:all_listeners_for) ? :all_listeners_for : :listeners_for
          events.each_with_object({}.compare_by_identity) do |event, found|
            found[event] = notifier.public_send(all, event).any?
          end
        end

        def none_on?(store)
          cache, clock, notifications = [store, Time, ActiveSupport::Notifications].map { |object| watch(object) }
          own?(cache, INTERNALS) && own?(cache.drop(cache.index(NativePath)), ENTRY_POINTS) &&
            own?(notifications, %i[instrument]) && real_clock?(clock)
        end

        private

        # Hooks the modules that give an object its methods, less those that every object or class has.
        def watch(object)
          first = RailsCache.lookup_class(object)
          first.prepend(ObjectHooks) unless first <= ObjectHooks
          (first.ancestors - Object.singleton_class.ancestors - [ObjectHooks, ModuleHooks]).each do |mod|
            mod.singleton_class.prepend(ModuleHooks) unless mod.frozen? || mod.singleton_class <= ModuleHooks
          end
        end

        def sources(modules, names)
          modules.product(names).filter_map do |mod, name|
            next unless mod.method_defined?(name, false) || mod.private_method_defined?(name, false)

            mod.instance_method(name).source_location&.first || "<native>"
          end
        end

        def own?(modules, names)
          sources(modules, names).all? do |file|
            file.match?(OWN_SOURCE) || File.dirname(file) == File.dirname(__FILE__)
          end
        end

        def real_clock?(modules)
          sources(modules, %i[now]).all? { |file| file.start_with?("<") }
        end
      end

      ActiveSupport::Notifications::Fanout.prepend(SubscriberHooks)
      ActiveSupport::Notifications.singleton_class.prepend(NotifierHooks)
      # A forked test worker gets another store.
      ActiveSupport::ForkTracker.after_fork { changed }
    end
  end
end

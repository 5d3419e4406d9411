# frozen_string_literal: true

module Larder
  module RailsCache
    # Sends the events that Rails would, around work done in Rust. Each method answers DECLINED,
    # before any event, when the call needs Rails' own code.
    module Events
      READ = "cache_read.active_support"
      FETCH_HIT = "cache_fetch_hit.active_support"
      WRITE = "cache_write.active_support"
      DELETE = "cache_delete.active_support"
      EXIST = "cache_exist?.active_support"
      INCREMENT = "cache_increment.active_support"
      DECREMENT = "cache_decrement.active_support"
      READ_MULTI = "cache_read_multi.active_support"
      WRITE_MULTI = "cache_write_multi.active_support"
      DELETE_MULTI = "cache_delete_multi.active_support"
      ALL = [READ, FETCH_HIT, WRITE, DELETE, EXIST, INCREMENT, DECREMENT, READ_MULTI, WRITE_MULTI, DELETE_MULTI].freeze

      private

      # Gate#shortcut must be called first, as it keeps @subscriptions up to date.
      def heard?(event)
        @subscriptions ? @subscriptions[event] : ActiveSupport::Notifications.notifier.listening?(event)
      end

      def event_key(name, key)
        KEYS_IN_EVENTS ? key : name
      end

      def announce(event, key, options, &)
        # With no argument, merge is the quickest copy of a hash.
        payload = (options ? merged_options(options) : @options).merge
        payload[:store] = @class_name ||= self.class.name
        payload[:key] = key
        ActiveSupport::Notifications.instrumenter.instrument(event, payload, &)
      end

      def announced_read(native, name, options, super_operation = nil)
        # A miss is for Stampede to judge, inside the one event.
        return DECLINED if super_operation && race_condition_ttl(options)

        key = native.locate(name, @options, options)
        key, version = key if key.is_a?(Array)
        return key if DECLINED == key

        announce(READ, event_key(name, key), options) do |payload|
          value = native.read_at(key, version, MISSING)
          payload[:super_operation] = super_operation if super_operation
          payload[:hit] = MISSING != value
          value
        end
      end

      def announce_hit(name, options)
        announce(FETCH_HIT, KEY_IN_FETCH_HIT ? normalize_key(name, merged_options(options)) : name, options) { nil }
      end

      def announced_write(native, name, value, options)
        return DECLINED if @options[:compress] || (options && options[:compress])

        key, = native.locate(name, @options, options)
        return key if DECLINED == key

        announce(WRITE, event_key(name, key), options) { native.write(name, value, @options, options) }
      end
    end

    # From Rails 7.2 an event names the whole key, and before it the caller's own object.
    KEYS_IN_EVENTS = ActiveSupport.version >= Gem::Version.new("7.2.0.a")
    # One event followed only in 8.2.
    KEY_IN_FETCH_HIT = ActiveSupport.version >= Gem::Version.new("8.2.0.a")
  end
end

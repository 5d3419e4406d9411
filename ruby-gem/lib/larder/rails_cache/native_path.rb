# frozen_string_literal: true

module Larder
  module RailsCache
    # Answers the common calls in Rust, since most of a cache call's time is Rails' own code. Every
    # method falls back on that code, and gives the results and events that it would.
    module NativePath
      READ = "cache_read.active_support"
      FETCH_HIT = "cache_fetch_hit.active_support"
      WRITE = "cache_write.active_support"
      DELETE = "cache_delete.active_support"
      EXIST = "cache_exist?.active_support"
      INCREMENT = "cache_increment.active_support"
      DECREMENT = "cache_decrement.active_support"
      READ_MULTI = "cache_read_multi.active_support"
      WRITE_MULTI = "cache_write_multi.active_support"

      def read(name, options = nil)
        native = shortcut or return super
        value = observed?(READ) ? observed_read(native, name, options, nil) : quiet_read(native, name, options)
        return super if DECLINED.equal?(value)

        value unless MISSING.equal?(value)
      end

      def fetch(name, options = nil, &)
        native = block_given? && !(options && options[:force]) && shortcut or return super
        # Only Stampede can tell what an expired entry means, and its event must say so.
        races = (options && options[:race_condition_ttl]) || @options[:race_condition_ttl]
        is_observed = observed?(READ) || observed?(FETCH_HIT)
        return super if races && is_observed

        value = is_observed ? observed_read(native, name, options, :fetch) : quiet_read(native, name, options)
        return super if DECLINED.equal?(value) || (races && MISSING.equal?(value))

        MISSING.equal?(value) ? generate(name, merged_options(options), &) : value
      end

      def exist?(name, options = nil)
        native = quiet_shortcut(EXIST) or return super
        value = quiet_read(native, name, options)
        DECLINED.equal?(value) ? super : !MISSING.equal?(value)
      end

      def write(name, value, options = nil)
        native = quiet_shortcut(WRITE) or return super
        written = quiet_write(native, name, value, options)
        DECLINED.equal?(written) ? super : written
      end

      def delete(name, options = nil)
        native = quiet_shortcut(DELETE) or return super
        deleted = natively(false) { native.delete(name, @options, options) }
        DECLINED.equal?(deleted) ? super : deleted
      end

      # Rails' stores differ on whether the options are keywords, so both ways work.
      def increment(name, amount = 1, options = nil)
        return increment(name, 1, amount) if amount.is_a?(Hash)

        count = quiet_count(INCREMENT, name, amount, options)
        DECLINED.equal?(count) ? super(name, amount, **options.to_h) : count
      end

      def decrement(name, amount = 1, options = nil)
        return decrement(name, 1, amount) if amount.is_a?(Hash)

        count = amount.is_a?(Integer) ? quiet_count(DECREMENT, name, -amount, options) : DECLINED
        DECLINED.equal?(count) ? super(name, amount, **options.to_h) : count
      end

      def read_multi(*arguments)
        native = quiet_shortcut(READ_MULTI) or return super
        names = arguments.dup
        options = names.extract_options!
        hits = quiet_read_multi(native, names, options)
        DECLINED.equal?(hits) ? super : hits
      end

      def write_multi(hash, options = nil)
        native = quiet_shortcut(WRITE_MULTI) or return super
        hash.any? { |name, value| DECLINED.equal?(quiet_write(native, name, value, options)) } ? super : hash
      end

      private

      # Rails' fetch_multi, and its read_multi when somebody listens, come here inside their event.
      def read_multi_entries(names, **options)
        native = shortcut or return super
        hits = quiet_read_multi(native, names, options.except(:event))
        DECLINED.equal?(hits) ? super : hits
      end

      def quiet_read(native, name, options)
        native.read(name, @options, options, MISSING)
      rescue Error => e
        report(e, returning: MISSING)
      end

      def quiet_write(native, name, value, options)
        native.write(name, value, @options, options)
      rescue Error => e
        report(e)
      end

      def quiet_count(event, name, amount, options)
        native = amount.is_a?(Integer) && quiet_shortcut(event) or return DECLINED
        natively(nil) { native.increment(name, amount, @options, options) }
      end

      def quiet_read_multi(native, names, options)
        natively({}) { native.read_multi(names, @options, options) }
      end

      def natively(on_fault)
        yield
      rescue Error => e
        report(e, returning: on_fault)
      end

      # Rails sends the events, and Rust does the work inside them.
      def observed_read(native, name, options, super_operation)
        place = native.locate(name, @options, options)
        return place if DECLINED.equal?(place)

        key, version = place
        options = merged_options(options)
        value = MISSING
        instrument(:read, event_key(name, key), options) do |payload|
          value = natively(MISSING) { native.read_at(key, version, MISSING) }
          payload[:super_operation] = super_operation if super_operation
          payload[:hit] = !MISSING.equal?(value)
        end
        instrument(:fetch_hit, name, options) { nil } if super_operation && !MISSING.equal?(value)
        value
      end

      def generate(name, options, &)
        return save_block_result_to_cache(name, options, &) unless Gate::KEYS_IN_EVENTS

        save_block_result_to_cache(name, normalize_key(name, options), options, &)
      end
    end
  end
end

# frozen_string_literal: true

module Larder
  module RailsCache
    # The public methods that Rails leaves to each store.
    module Operations
      # A missing key starts from zero, with +expires_in+; a live one keeps its expiry.
      def increment(name, amount = 1, options = nil)
        change_counter(:increment, name, amount, Integer(amount), options)
      end

      def decrement(name, amount = 1, options = nil)
        change_counter(:decrement, name, amount, -Integer(amount), options)
      end

      # Takes a Regexp or a glob, and applies it to keys without their namespace.
      def delete_matched(matcher, options = nil)
        prefix = namespace_key("", merged_options(options))
        pattern = KeyPattern.new(matcher)
        instrument(:delete_matched, matcher.inspect) do
          failsafe(returning: 0) { |store| delete_matching(store, prefix, pattern) }
        end
      end

      # Deletes the namespace's entries, or all of them if there is no namespace.
      def clear(options = nil)
        prefix = namespace_key("", merged_options(options))
        failsafe { |store| prefix.empty? ? store.clear : store.delete_prefix(prefix) }
      end

      # Drops expired entries now, rather than when their memory is needed.
      def cleanup(_options = nil)
        failsafe { records.cleanup(now_ms) }
      end

      private

      def delete_matching(store, prefix, pattern)
        deleted = 0
        store.each_key(prefix, containing: pattern.required_part) do |key|
          deleted += 1 if pattern.match?(prefix.empty? ? key : key.byteslice(prefix.bytesize..)) && store.delete(key)
        end
        deleted
      end

      def change_counter(operation, name, amount, change, options)
        options = merged_options(options)
        key = normalize_key(name, options)
        instrument(operation, event_key(name, key), amount:) do
          failsafe do |store|
            uncode_counter(store, key) if @has_own_coder
            records.increment(key, change, options[:expires_in]&.to_f, now_ms)
          end
        end
      end

      # An integer that was written through a custom coder must be stored as itself before it can count.
      def uncode_counter(store, key)
        stored = store.get(key)
        count, = unwrap(stored) if stored.is_a?(Coded)
        store.compare_and_swap(key, stored, count) if count.is_a?(Integer)
      end
    end
  end
end

# frozen_string_literal: true

module Larder
  module RailsCache
    # Answers the common calls in Rust, since most of a cache call's time is Rails' own code. Every
    # method falls back on that code, and gives the results and events that it would.
    #
    # Comparisons put the constant first, so that no cached value's own == is called.
    module NativePath
      include Events

      def read(name, options = nil)
        native = shortcut or return super
        value = heard?(READ) ? announced_read(native, name, options) : native.read(name, @options, options, nil)
        return super if DECLINED == value

        value unless MISSING == value
      end

      def fetch(name, options = nil, &)
        native = block_given? && !(options && options[:force]) && shortcut or return super
        value =
          heard?(READ) ? announced_read(native, name, options, :fetch) : native.read(name, @options, options, MISSING)
        return super if DECLINED == value
        return race_condition_ttl(options) ? super : generate(name, merged_options(options), &) if MISSING == value

        announce_hit(name, options) if heard?(FETCH_HIT)
        value
      end

      def exist?(name, options = nil)
        native = unheard_shortcut(EXIST) or return super
        value = native.read(name, @options, options, MISSING)
        DECLINED == value ? super : MISSING != value
      end

      def write(name, value, options = nil)
        native = shortcut or return super
        written =
          heard?(WRITE) ? announced_write(native, name, value, options) : native.write(name, value, @options, options)
        DECLINED == written ? super : written
      end

      def delete(name, options = nil)
        native = unheard_shortcut(DELETE) or return super
        deleted = native.delete(name, @options, options)
        DECLINED == deleted ? super : deleted
      end

      # Rails' stores differ on whether the options are keywords, so both ways work.
      def increment(name, amount = 1, options = nil)
        return increment(name, 1, amount) if amount.is_a?(Hash)

        native = amount.is_a?(Integer) && unheard_shortcut(INCREMENT)
        count = native ? native.increment(name, amount, @options, options) : DECLINED
        DECLINED == count ? super(name, amount, **options.to_h) : count
      end

      def decrement(name, amount = 1, options = nil)
        return decrement(name, 1, amount) if amount.is_a?(Hash)

        native = amount.is_a?(Integer) && unheard_shortcut(DECREMENT)
        count = native ? native.increment(name, -amount, @options, options) : DECLINED
        DECLINED == count ? super(name, amount, **options.to_h) : count
      end

      def read_multi(*arguments)
        native = unheard_shortcut(READ_MULTI) or return super
        names = arguments.dup
        options = names.extract_options!
        hits = native.read_multi(names, @options, options)
        DECLINED == hits ? super : hits
      end

      def write_multi(hash, options = nil)
        return super if (options && options[:unless_exist]) || larder.remote?

        native = unheard_shortcut(WRITE_MULTI) or return super
        hash.any? { |name, value| DECLINED == native.write(name, value, @options, options) } ? super : hash
      end

      def delete_multi(names, options = nil)
        native = names.is_a?(Array) && unheard_shortcut(DELETE_MULTI) or return super
        deleted = native.delete_multi(names, @options, options)
        DECLINED == deleted ? super : deleted
      end

      private

      def unheard_shortcut(event)
        native = shortcut
        native unless heard?(event)
      end

      # Rails' fetch_multi, and its read_multi when somebody listens, come here inside their event.
      def read_multi_entries(names, **options)
        native = shortcut or return super
        hits = native.read_multi(names, @options, options.except(:event))
        DECLINED == hits ? super : hits
      end

      def generate(name, options, &)
        return save_block_result_to_cache(name, options, &) unless KEYS_IN_EVENTS

        save_block_result_to_cache(name, normalize_key(name, options), options, &)
      end
    end
  end
end

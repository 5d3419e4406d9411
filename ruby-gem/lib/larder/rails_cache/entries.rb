# frozen_string_literal: true

module Larder
  module RailsCache
    # The stored form of what a coder or a compressor made. Other values are stored as themselves.
    Coded = Struct.new(:payload)

    # Tells a miss from a cached nil.
    MISSING = Object.new.freeze

    # The private methods that Rails' own code calls on a store. They go by Ruby's clock, which a
    # test may have stubbed.
    module Entries
      # An entry as the store gave it.
      class StoredEntry < ActiveSupport::Cache::Entry
        def initialize(value, version, expires_at)
          super(value, compress: false, version:)
          # Rails 6.1 counts an expiry from the entry's creation, and later ones from zero.
          @created_at = 0.0
          self.expires_at = expires_at
        end
      end

      private

      def records
        store = larder
        @records = [store, Records.new(store)] unless store.equal?(@records&.first)
        @records.last
      end

      def now_ms
        milliseconds(Time.now)
      end

      def milliseconds(time_or_seconds)
        (time_or_seconds.to_f * 1000).floor.clamp(0, 2**62)
      end

      def read_entry(key, **options)
        deserialize_entry(read_serialized_entry(key, **options), **options)
      end

      # A record is [encoded value, version, expiry in milliseconds]: a snapshot, which a local
      # cache may keep. An expired one is wanted only while race_condition_ttl could serve it.
      def read_serialized_entry(key, race_condition_ttl: nil, **)
        failsafe { records.read(key, milliseconds(Time.now.to_f - race_condition_ttl.to_f)) }
      end

      def deserialize_entry(record, **)
        return load_coded(record) unless record.is_a?(Array)

        encoded, version, expires_at_ms = record
        value = records.decode(encoded, MISSING)
        return load_coded(value.payload) if value.is_a?(Coded)

        StoredEntry.new(value, version, expires_at_ms&.fdiv(1000)) unless MISSING.equal?(value)
      end

      # Answers [value], or nil for a miss.
      def unwrap(struct)
        return [struct] unless struct.is_a?(Coded)

        load_coded(struct.payload)&.then { |entry| [entry.value] }
      end

      # An entry may decode lazily, so its value is tried here, where a failure can be a miss.
      def load_coded(payload)
        @coder.load(payload)&.tap(&:value) if payload
      rescue *unreadable_errors
        nil
      end

      def unreadable_errors
        own = ActiveSupport::Cache::DeserializationError if defined?(ActiveSupport::Cache::DeserializationError)
        [ArgumentError, NameError, TypeError, Zlib::Error, *own]
      end

      def write_entry(key, entry, **options)
        write_serialized_entry(key, record_of(entry, options), **options)
      end

      # A remote takes them all in one round trip.
      def write_multi_entries(entries, **options)
        return super if options[:unless_exist] || local_cache || !larder.remote?

        pairs = entries.map { |key, entry| [key, record_of(entry, options)] }
        terms = [milliseconds(options[:race_condition_ttl]), tag_names(options[:tags])]
        failsafe { records.write_many(pairs, terms, now_ms) && entries }
      end

      def delete_multi_entries(keys, **)
        return super if local_cache || !larder.remote?

        failsafe(returning: 0) { |store| store.delete_many(keys) }
      end

      def record_of(entry, options)
        expires_at_ms = entry.expires_at&.then { |time| milliseconds([time.to_f, 2**52].min) }
        [encode_entry(entry, options), entry.version, expires_at_ms]
      end

      def write_serialized_entry(key, record, unless_exist: false, race_condition_ttl: nil, tags: nil, **)
        terms = [milliseconds(race_condition_ttl), tag_names(tags)]
        failsafe { records.write(key, record, terms, unless_exist, now_ms) }
      end

      def encode_entry(entry, options)
        return records.encode(entry.value) if options[:raw]
        # Rails 6.1 has compressed the entry already.
        return records.encode(coded(entry, options)) if @has_own_coder || entry.send(:compressed?)

        plain = records.encode(entry.value)
        return plain unless options[:compress] && plain.bytesize >= options[:compress_threshold].to_i

        [plain, records.encode(coded(entry, options))].min_by(&:bytesize)
      end

      def coded(entry, options)
        Coded.new(method(:serialize_entry).arity == 1 ? serialize_entry(entry) : serialize_entry(entry, **options))
      end

      def delete_entry(key, **)
        failsafe(returning: false) { |store| store.delete(key) }
      end

      # The store keeps a version's bytes, and gives them back as UTF-8.
      def normalize_version(key, options = nil)
        version = super&.to_s
        version.nil? || version.encoding == Encoding::UTF_8 ? version : version.dup.force_encoding(Encoding::UTF_8)
      end

      unless ActiveSupport::Cache.const_defined?(:WriteOptions)
        # Rails takes expires_at on every call only from 7.1.
        def merged_options(call_options)
          expires_at = call_options && call_options[:expires_at]
          return super unless expires_at

          super(call_options.except(:expires_at).merge(expires_in: expires_at.to_f - Time.now.to_f))
        end

        # Until then nil is a key, too.
        def normalize_key(key, options = nil)
          super.to_s
        end
      end
    end
  end
end

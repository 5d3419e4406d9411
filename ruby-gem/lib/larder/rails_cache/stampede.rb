# frozen_string_literal: true

module Larder
  module RailsCache
    # Makes race_condition_ttl exact across processes.
    #
    # Only the holder of the key's lease goes on to Rails' fetch. If an expired value is there, it
    # extends that value's life, which ends the lease and lets the others read it. If none is, they
    # wait for the new one, for race_condition_ttl at most.
    module Stampede
      def fetch(name, options = nil, &)
        seconds = race_condition_ttl(options).to_f
        return super unless block_given? && seconds.positive? && !(options && options[:force])

        merged = @options.merge(options.to_h)
        with_lease(normalize_key(name, merged), normalize_version(name, merged), seconds) { super }
      end

      private

      def race_condition_ttl(options)
        (options&.key?(:race_condition_ttl) ? options : @options)[:race_condition_ttl]
      end

      def with_lease(key, version, seconds)
        claim = failsafe do |store|
          Claim.new(store, key, version, Waiting.owner, now_ms) unless records.fresh?(key, version, now_ms)
        end
        failsafe { Waiting.settle(claim, seconds) } if claim
        yield
      ensure
        claim&.release
      end

      # Rails' own rounds the time down to whole seconds, may delete or overwrite a value that
      # another process has just written, and in 7.2 shortens the life of the new entry.
      def handle_expired_entry(entry, key, options)
        return entry unless entry&.expired?

        seconds = options[:race_condition_ttl].to_f
        extend_life(entry, key, seconds, options) if Time.now.to_f - entry.expires_at < seconds
        nil
      end

      # The record is read again in a frame, so that the entry keeps its tags.
      def extend_life(entry, key, seconds, options)
        frame = open_frame
        return unless frame&.enter { failsafe { records.read(key, now_ms - milliseconds(seconds)) } }

        entry.expires_at = Time.now.to_f + seconds
        with_computations do
          hold_frame(frame, key)
          write_entry(key, entry, **options, unless_exist: true)
        end
      end
    end
  end
end

# frozen_string_literal: true

# Active Support before 7.1 uses Logger without requiring it.
require "logger"
require "active_support"
require "active_support/cache"
require "active_support/core_ext/hash/keys"
require "active_support/core_ext/object/blank"
require "active_support/fork_tracker"
require "active_support/notifications"
require "active_support/time"
require "larder"
require "larder/rails_cache/patches"
require "larder/rails_cache/location"
require "larder/rails_cache/entries"
require "larder/rails_cache/key_pattern"
require "larder/rails_cache/operations"
require "larder/rails_cache/stampede"
require "larder/rails_cache/tagging"
require "larder/rails_cache/views"
require "larder/rails_cache/gate"
require "larder/rails_cache/events"
require "larder/rails_cache/native_path"

module ActiveSupport
  module Cache
    # A cache store in shared memory, for every process of an application on one host.
    #
    #   config.cache_store = :larder_store
    #   config.cache_store = :larder_store, { name: "shop", size: 1.gigabyte }
    #
    # A call goes down these modules from the last to the first. NativePath answers it in Rust when
    # nobody could tell the difference; otherwise it runs through Rails' own code to Entries.
    class LarderStore < Store
      include Larder::RailsCache::Entries
      include Larder::RailsCache::Operations
      include Strategy::LocalCache
      include Larder::RailsCache::Stampede
      include Larder::RailsCache::Tagging
      include Larder::RailsCache::Gate
      include Larder::RailsCache::NativePath

      CACHE_OPTIONS = (UNIVERSAL_OPTIONS | %i[skip_nil raw version max_key_size]).freeze
      private_constant :CACHE_OPTIONS

      # Rails wraps every request in a local cache if the store offers this. A read here costs less
      # than one there, so it is offered only with <tt>local_cache: true</tt>.
      private :middleware

      def self.supports_cache_versioning?
        true
      end

      def initialize(options = nil)
        raise ArgumentError, "give options as a hash, such as { name: \"shop\" }" unless options.respond_to?(:to_h)

        options = options.to_h.symbolize_keys
        singleton_class.send(:public, :middleware) if options.delete(:local_cache)
        @location = Larder::RailsCache::Location.new(**options.except(*CACHE_OPTIONS))
        @has_own_coder = options.key?(:coder) || options.key?(:serializer)
        super({ compress: false, **uncapped_keys, **options.slice(*CACHE_OPTIONS) })
      end

      # The Larder::Store underneath, which is opened on first use.
      def larder
        @location.store { |level, message| log(level, message) }
      end

      def stats
        larder.stats
      end

      def inspect
        "#<#{self.class.name} #{@location} options=#{options.inspect}>"
      end

      private

      # Rails 8.1 hashes keys beyond 250 bytes, which other languages could then not find.
      def uncapped_keys
        UNIVERSAL_OPTIONS.include?(:max_key_size) ? { max_key_size: false } : {}
      end

      def log(level, message)
        destination = (::Rails.logger if defined?(::Rails.logger)) || (logger unless silence?)
        destination&.public_send(level, message)
      end

      # Once the store is open, its faults must not fail a request.
      def report(error, returning: nil)
        log(:error, "#{self.class.name}: #{error.class}: #{error.message}")
        reporter = ActiveSupport.error_reporter if ActiveSupport.respond_to?(:error_reporter)
        reporter&.report(error, handled: true, severity: :warning, **error_source)
        returning
      end

      def error_source
        ActiveSupport.version >= Gem::Version.new("7.1") ? { source: "larder_store.active_support" } : {}
      end

      def failsafe(returning: nil)
        store = larder
        begin
          yield store
        rescue Larder::Error => e
          report(e, returning:)
        end
      end
    end
  end
end

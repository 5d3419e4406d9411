# frozen_string_literal: true

module Larder
  module RailsCache
    # Which store an application uses. Nothing is created until it is needed.
    class Location
      DEFAULT_SIZE = 256 << 20

      def initialize(name: nil, private: environment == "test", **settings)
        raise ArgumentError, "give the store's name as `name:`, not `store:`" if settings.key?(:store)

        @private = private
        @settings = settings
        @name = name.to_s.empty? ? derived_name : name.to_s
        @lock = Monitor.new
        Store.validate(store: @name, **settings)
      end

      # Opens the store if need be, and then yields log levels and lines about it.
      def store(&)
        return @store if open?

        @lock.synchronize do
          unless open?
            @store = @private ? Store.temporary(**@settings) : Store.open_for(owner, @name, **@settings)
            @opened_by = Process.pid
            describe(@store.stats.fetch(:size), &)
          end
          @store
        end
      end

      def to_s
        @private ? "a private store" : "the store #{@name.inspect}"
      end

      # The settings may hold a password.
      alias inspect to_s

      private

      # It would differ between hosts whose folders do, and they would share nothing.
      def derived_name
        return Store.derived_name(application_name, environment, root) if @private || @settings[:remote].blank?

        raise ArgumentError, "`remote` needs a store name that all hosts share; set `name:`"
      end

      # Parallel test workers are forks, and each must start with an empty cache of its own.
      def open?
        @store && (!@private || @opened_by == Process.pid)
      end

      def describe(size)
        megabytes = size >> 20
        yield :info, "Larder: the cache is #{[self, @store.path].compact.join(" at ")}, of #{megabytes} MB"
        return if @private || @settings[:size] || size >= DEFAULT_SIZE

        yield :warn, "Larder: #{self} has #{megabytes} MB, not the default #{DEFAULT_SIZE >> 20} MB. A new store " \
                     "takes at most half of #{File.dirname(@store.path)}: enlarge that (Docker: --shm-size) and " \
                     "run `larder --store #{@name} resize 256M`, or set `size:` to accept it"
      end

      # Rails loads compiled code from tmp/, so a console run as root already trusts whoever owns it.
      def owner
        folder = application&.root&.join("tmp")
        folder.stat.uid if folder&.directory?
      end

      def application
        ::Rails.application if defined?(::Rails.application)
      end

      def application_name
        application ? application.class.name.to_s.delete_suffix("::Application") : "ruby"
      end

      def environment
        return ::Rails.env.to_s if defined?(::Rails.env)

        ENV["RAILS_ENV"].presence || ENV["RACK_ENV"].presence || "development"
      end

      def root
        application&.root || File.dirname(File.expand_path(ENV.fetch("BUNDLE_GEMFILE", "Gemfile")))
      end
    end
  end
end

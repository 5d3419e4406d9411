# frozen_string_literal: true

module Larder
  module RailsCache
    # Decides, call by call, whether Rails' own code may be skipped.
    module Gate
      # From Rails 7.2 an event names the whole key, and before it the caller's own object.
      KEYS_IN_EVENTS = ActiveSupport.version >= Gem::Version.new("7.2.0.a")

      # Looking for a local cache costs as much as a read, so it starts only once there can be one.
      # Whatever makes one asks for local_cache_key first.
      def local_cache
        super if @has_used_local_cache
      end

      private

      # The native side, unless a patch, a custom coder or a local cache needs Rails' code to run.
      def shortcut
        inspect_patches unless @patches_seen == Patches.changes
        @shortcut unless @has_used_local_cache && local_cache
      end

      def inspect_patches
        changes = Patches.changes
        store = larder
        @shortcut = (Shortcut.new(store, self, @max_key_size || nil) if !@has_own_coder && Patches.none_on?(self))
        @patches_seen = changes
      end

      # Whether a subscriber or the log wants the event. The notifier is asked each time, so one
      # that has been replaced or patched has its say.
      def observed?(event)
        ActiveSupport::Notifications.notifier.listening?(event) || (logger&.debug? && !silence?)
      end

      # The native side, if nobody would miss the event either.
      def quiet_shortcut(event)
        shortcut unless observed?(event)
      end

      def event_key(name, key)
        KEYS_IN_EVENTS ? key : name
      end

      def local_cache_key
        @has_used_local_cache = true
        super
      end
    end
  end
end

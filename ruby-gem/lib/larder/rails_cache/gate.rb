# frozen_string_literal: true

module Larder
  module RailsCache
    # Decides, call by call, whether Rails' own code may be skipped.
    module Gate
      # Looking for a local cache costs as much as a read, so it starts only once there can be one.
      # Whatever makes one asks for local_cache_key first.
      def local_cache
        super if @has_used_local_cache
      end

      private

      # The native side, unless a patch, a custom coder, a local cache or a debug log needs Rails'
      # code to run. Subscribers do not: NativePath sends them their events.
      def shortcut
        inspect_patches unless @patches_seen == Patches::CHANGES[0]
        @shortcut unless (@has_used_local_cache && local_cache) || (logger&.debug? && !silence?)
      end

      def inspect_patches
        changes = Patches::CHANGES[0]
        store = larder
        @shortcut = (Shortcut.new(store, self, @max_key_size || nil) if !@has_own_coder && Patches.none_on?(self))
        @subscriptions = Patches.subscriptions(Events::ALL)
        @patches_seen = changes
      end

      def local_cache_key
        @has_used_local_cache = true
        super
      end
    end
  end
end

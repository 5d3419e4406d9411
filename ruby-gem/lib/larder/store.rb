# frozen_string_literal: true

module Larder
  # A region of shared memory, and the cache in it. Threads and forked children may share one.
  #
  #   store = Larder::Store.open("shop", size: "1G")
  #   store.set("product:1", { name: "Lamp" }, ttl: 60)
  #   store.get("product:1")
  #
  # Keys are strings or symbols, compared by their bytes. A +ttl+ is in seconds: nil never expires,
  # and zero or less deletes. +tags+ are for #invalidate. Methods that need no keywords are in
  # ext/larder/src/store.rs.
  class Store
    include ListMethods
    include SessionMethods
    include Remembering

    MISSING = Object.new.freeze
    private_constant :MISSING

    class << self
      # Opens the store of that name, creating it if there is none.
      def open(name, **settings)
        attach(pairs(settings.merge(store: name)), false, nil)
      end

      # As .open, except that root creates a missing store for the user with the id +owner+, and
      # trusts one that is theirs.
      def open_for(owner, name, **settings)
        attach(pairs(settings.merge(store: name)), false, owner)
      end

      # Creates a store with no name, shared by this process and the children that it forks.
      def temporary(**settings)
        attach(pairs(settings), true, nil)
      end

      # Raises ArgumentError for an unknown setting or a bad value, and opens nothing.
      def validate(**settings)
        check_settings(pairs(settings))
      end

      # The name that all releases of one application share.
      def derived_name(application, environment, root)
        derive_name(application.to_s, environment.to_s, root.to_s)
      end

      private

      def pairs(settings)
        settings.map { |name, value| [name.to_s, value.to_s] }
      end
    end

    alias has has?

    def get(key, default: nil)
      native_get(key, default)
    end

    # The hits only, under the caller's own keys.
    def get_many(keys)
      return get_many_remotely(keys.to_a) if remote?

      keys.each_with_object({}) do |key, hits|
        value = native_get(key, MISSING)
        hits[key] = value unless MISSING.equal?(value)
      end
    end

    def set(key, value, ttl: nil, tags: nil)
      native_set(key, value, ttl, tags)
    end

    # A value that does not fit raises once the rest are stored.
    def set_many(entries, ttl: nil, tags: nil)
      native_set_many(entries.to_a, ttl, tags)
      true
    end

    # Stores the value only if the key has none, and answers whether it did.
    def add(key, value, ttl: nil, tags: nil)
      native_add(key, value, ttl, tags)
    end

    # Stores the value only if the key has one, and answers whether it did.
    def replace(key, value, ttl: nil, tags: nil)
      native_replace(key, value, ttl, tags)
    end

    # Gives an entry a new time to live, and answers whether there was one.
    def touch(key, seconds = nil, ttl: seconds)
      native_touch(key, ttl)
    end

    # A missing key starts from zero, with +ttl+; a live one keeps its expiry.
    def increment(key, amount = 1, by: amount, ttl: nil)
      raise TypeError, "a counter changes by an Integer, not by #{by.inspect}" unless by.is_a?(Integer)

      native_increment(key, by, ttl)
    end

    # Returns how many there were.
    def delete_many(keys)
      remote? ? native_delete_many(keys.to_a) : keys.count { |key| delete(key) }
    end

    # Yields the keys that start with +prefix+, in no order and in constant memory. +containing+ leaves
    # out those that lack some bytes, which is quicker than doing so in the block.
    def each_key(prefix = "", containing: "", &block)
      return enum_for(:each_key, prefix, containing:) unless block

      native_each_key(prefix, containing, &block)
      self
    end

    def keys(prefix = "")
      each_key(prefix).to_a
    end

    def inspect
      "#<#{self.class} #{path || "(private)"}>"
    end

    private

    def get_many_remotely(keys)
      keys.zip(native_get_many(keys, MISSING)).reject { |_, value| MISSING.equal?(value) }.to_h
    end
  end
end

# frozen_string_literal: true

module Larder
  # The part of Store that computes values, and invalidates them.
  module Remembering
    MISSING = Object.new.freeze
    private_constant :MISSING

    # The key's value, which one process computes with the block if it is missing. The others wait,
    # or take the old value for up to +stale+ seconds after it has expired.
    #
    # The entries and lists that the block reads from this store become dependencies, misses included:
    # changing one makes this key a miss. If the store is too full or too busy to keep the value, it
    # is returned all the same.
    def remember(key, ttl: nil, stale: nil, tags: nil, &compute)
      raise ArgumentError, "remember needs a block that computes the value" unless block_given?

      value = Claim.look_first(self, key, MISSING)
      return value unless MISSING.equal?(value)

      with_claim(Claim.for_value(self, key, Waiting.owner, ttl, stale), tags, &compute)
    end

    # Makes a miss of every entry that has one of the tags, and of every value being computed with one.
    def invalidate(*tags)
      tags.flatten.each { |tag| native_invalidate(tag) }
      true
    end

    private

    def with_claim(claim, tags, &)
      found = Waiting.settle(claim)
      return found.first unless found.empty?

      frame = Frame.new(self, true, Array(tags))
      frame.enter(&).tap { |computed| claim.commit(self, computed, frame) }
    ensure
      claim.release
    end
  end
end

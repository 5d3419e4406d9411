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

      # A frame would come to depend on this miss, which another process may be about to fill.
      looks_first = Frame.current.nil?
      value = looks_first ? native_get(key, MISSING) : MISSING
      return value unless MISSING.equal?(value)

      with_claim(Claim.for_value(self, key, Waiting.owner, [ttl, stale], looks_first), tags, &compute)
    end

    # Makes a miss of every entry that has one of the tags, and of every value being computed with one.
    def invalidate(*tags)
      tags.flatten.each { |tag| native_invalidate(tag) }
      true
    end

    private

    def with_claim(claim, tags, &)
      while Waiting.settle(claim) && claim.served?
        value = claim.value(MISSING)
        return value unless MISSING.equal?(value)
      end
      frame = Frame.new(self, true, Array(tags))
      frame.enter(&).tap { |computed| claim.commit(self, computed, frame) }
    ensure
      claim.release
    end
  end
end

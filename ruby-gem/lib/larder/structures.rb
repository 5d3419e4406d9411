# frozen_string_literal: true

module Larder
  # Redis's data structures, in a store. Threads and forked children may share one.
  #
  #   db = store.structures
  #   db.zadd("board", 120, "ann")
  #   db.zrange("board", 0, 9, rev: true, withscores: true) # => {"ann" => 120.0}
  #   db.call("ZSCORE", "board", "ann")                     # => "120"
  #
  # Each command is a method, with Redis's arguments in Redis's order. They are defined in
  # ext/larder/src/structures, and listed in sig/larder/structures.rbs.
  class Structures
    # Runs what the block queues on its argument as one atomic change, and returns the replies.
    # Returns nil, and runs nothing, if a key in +watch+ has changed since this call began.
    def transaction(watch: [], &queue)
      native_transaction(watch, &queue)
    end
  end
end

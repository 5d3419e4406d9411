# frozen_string_literal: true

module Larder
  # Waits for another process's computation as Ruby code would: other threads and fibers run, and
  # signals, Timeout and Thread#kill get through.
  module Waiting
    # A scheduler cannot be woken by the store, so its fibers poll.
    POLL_SECONDS = 0.002

    class << self
      # Leases belong to a fiber, which may ask again for one that it holds.
      def owner
        Thread.current[:larder_owner] ||= Owner.new
      end

      # Returns what +waiter.settle+ first gives, or nil after +seconds+.
      def settle(waiter, seconds = Float::INFINITY)
        deadline = now + seconds
        until (outcome = waiter.settle)
          return if now >= deadline

          Fiber.current_scheduler ? sleep(POLL_SECONDS) : waiter.nap
        end
        outcome
      end

      private

      def now
        Process.clock_gettime(Process::CLOCK_MONOTONIC)
      end
    end
  end
end

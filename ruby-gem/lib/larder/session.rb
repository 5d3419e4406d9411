# frozen_string_literal: true

module Larder
  # A web session's bytes, under its lock. Get one from Store#session.
  class Session
    # Lends Waiting the private steps of locking.
    Waiter = Struct.new(:session) do
      def settle = session.send(:try_lock)
      def nap = session.send(:nap)
    end

    # Stores +data+ for +ttl+ seconds. If it is unchanged, only the expiry moves.
    def write(data, ttl:)
      native_write(data, ttl)
    end
  end

  # The methods of Store for sessions, which are never evicted and never listed.
  module SessionMethods
    # Locks a session for the block, or else returns it locked. It raises TimeoutError if others
    # keep it locked for all of the +wait+ setting.
    def session(id)
      session = Session.new(self, id)
      Waiting.settle(Session::Waiter.new(session))
      block_given? ? yield(session) : (kept = session)
    ensure
      session&.close unless kept
    end

    # It does not wait for the session's lock.
    def session?(id)
      native_session?(id)
    end
  end
end

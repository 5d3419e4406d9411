# frozen_string_literal: true

require "larder/application_store"
require "action_dispatch"
require "action_dispatch/middleware/session/abstract_store"

module ActionDispatch
  module Session
    # Sessions in shared memory. A request locks its session when it first uses it, and until it has
    # its response, so concurrent requests lose no update.
    #
    #   config.session_store :larder_store, key: "_shop_session", expire_after: 2.weeks
    class LarderStore < AbstractSecureStore
      # How long an unused session lasts when its cookie has no +expire_after+.
      DEFAULT_TTL = 86_400

      # The session that one request has locked.
      class Visit
        # +outer+ is the visit of the request that made this one, by calling the application again.
        def initialize(source, outer)
          @source = source
          @outer = outer
          @monitor = Monitor.new
        end

        def holds?(id)
          (@id == id && !@finished) || @outer&.holds?(id)
        end

        # A stream or a WebSocket may use the session after the response, when nothing would unlock it.
        def use(id, &)
          return @outer.use(id, &) if @outer&.holds?(id)

          @monitor.synchronize do
            return @source.store.session(id, &) if @finished

            lock(id) unless @id == id
            yield @session
          end
        end

        def finish
          @monitor.synchronize do
            @finished = true
            @session&.close
          end
        end

        private

        def lock(id)
          @id = nil
          @session&.close
          @session = @source.store.session(id)
          @id = id
        end
      end
      private_constant :Visit

      def initialize(app, options = {})
        settings = Larder::ApplicationStore::SETTINGS
        @source = Larder::ApplicationStore.new(**options.slice(*settings))
        @ttl = options.fetch(:ttl, DEFAULT_TTL)
        @visit_key = "larder.session_visit.#{object_id}"
        super(app, options.except(*settings, :ttl, :namespace))
        # Applications may share a store, and one's session must not let its user into another.
        @namespace = options[:namespace] || key
      end

      def context(env, *)
        outer = Thread.current[@visit_key]
        visit = env[@visit_key] = Thread.current[@visit_key] = Visit.new(@source, outer)
        super
      ensure
        Thread.current[@visit_key] = outer
        visit&.finish
      end

      private

      # An id that the store does not know is never adopted, so nobody can choose another's.
      def find_session(request, id)
        data = with_session(request, id, &:read) if id
        # Whoever can write the store is trusted by its users.
        data ? [id, Marshal.load(data)] : [generate_sid, {}] # rubocop:disable Security/MarshalLoad
      end

      def write_session(request, id, data, options)
        ttl = options[:max_age] || options[:expire_after] || @ttl
        with_session(request, id) { |session| session.write(Marshal.dump(data), ttl:) }
        id
      end

      def delete_session(request, id, options)
        with_session(request, id, &:destroy) if id
        generate_sid unless options[:drop]
      end

      # The store holds only a hash of the id, so a snapshot lets nobody in.
      def with_session(request, id, &)
        visit = request.get_header(@visit_key)
        name = "#{@namespace}:#{id.private_id}"
        visit ? visit.use(name, &) : @source.store.session(name, &)
      end
    end
  end
end

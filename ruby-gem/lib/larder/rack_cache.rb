# frozen_string_literal: true

require "uri"
require "rack/cache"
require "rack/cache/storage"
require "larder/application_store"

module Larder
  # Rack::Cache's two stores, as entries of the cache, so that the coldest pages go when it is full.
  #
  #   use Rack::Cache, metastore: "larder:/", entitystore: "larder://pages?size=1G"
  #
  # The host is the store's name, and the query its settings.
  module RackCache
    # What the two have in common.
    module Entries
      def initialize(uri = "larder:/")
        uri = URI(uri)
        settings = URI.decode_www_form(uri.query.to_s).to_h.transform_keys(&:to_sym)
        settings[:name] = uri.host unless uri.host.to_s.empty?
        @source = ApplicationStore.new(**settings)
        super()
      end

      def purge(key)
        larder.delete(entry_key(key))
        nil
      end

      private

      def larder
        @source.store
      end

      def entry_key(key)
        "#{self.class::PREFIX}#{key}"
      end
    end

    # The headers of each URL's responses.
    class MetaStore < Rack::Cache::MetaStore
      include Entries

      PREFIX = "rack-cache:meta:"

      def self.resolve(uri)
        new(uri)
      end

      def read(key)
        data = larder.get(entry_key(key))
        # Whoever can write the store is trusted by its users.
        data ? Marshal.load(data) : [] # rubocop:disable Security/MarshalLoad
      end

      def write(key, entries, ttl = nil)
        varied = entries.map { |request, response| [request.slice(*varying(response)), response] }
        larder.set(entry_key(key), Marshal.dump(varied), ttl:)
      end

      private

      # Only these are ever compared, and the rest of a request has its cookies and passwords.
      def varying(response)
        (response["vary"] || response["Vary"]).to_s.scan(/[^\s,]+/).map { |name| "HTTP_#{name.upcase.tr("-", "_")}" }
      end

      Rack::Cache::MetaStore::LARDER = self
    end

    # The bodies, by their digests.
    class EntityStore < Rack::Cache::EntityStore
      include Entries

      PREFIX = "rack-cache:body:"

      def self.resolve(uri)
        new(uri)
      end

      def exist?(key)
        larder.has?(entry_key(key))
      end

      def read(key)
        larder.get(entry_key(key))
      end

      def open(key)
        written_key, written = Thread.current[:larder_written_body]
        Thread.current[:larder_written_body] = nil
        body = written_key == key ? written : read(key)
        [body] if body
      end

      # Rack::Cache answers with what +open+ gives next, having used up the application's body. So
      # that gets this copy, in case the entry was refused or is evicted at once.
      def write(body, ttl = nil)
        bytes = String.new
        key, size = slurp(body) { |part| bytes << part.b }
        Thread.current[:larder_written_body] = [key, bytes]
        offer(key, bytes, ttl)
        [key, size]
      end

      private

      def offer(key, bytes, ttl)
        larder.set(entry_key(key), bytes, ttl:)
      rescue Larder::Error => e
        warn "Larder: a response was not cached: #{e.message}"
      end

      Rack::Cache::EntityStore::LARDER = self
    end
  end
end

# frozen_string_literal: true

require "delegate"
require "redis_client"
require "redis_client/connection_mixin"
require "larder"

module Larder
  # A driver for redis-client, and so for redis-rb 5, that runs commands on a store.
  #
  #   require "larder/redis_driver"
  #   redis = Redis.new(driver: Larder::RedisDriver.for(store))
  class RedisDriver
    include RedisClient::ConnectionMixin

    # The client's configuration, which errors quote, with the store in place of the server.
    class Config < SimpleDelegator
      attr_reader :server_url

      def initialize(config, store)
        super(config)
        @server_url = "larder:#{store.name || "private"}"
      end
    end
    private_constant :Config

    # The class to give as +driver:+.
    def self.for(store)
      raise TypeError, "expected a Larder::Store, not #{store.class}" unless store.is_a?(Store)

      Class.new(self) { private define_method(:store) { store } }
    end

    attr_reader :config
    attr_writer :read_timeout, :write_timeout

    def initialize(config, read_timeout:, **)
      # Later releases of redis-client hand the configuration to the mixin.
      RedisClient::ConnectionMixin.instance_method(:initialize).arity.zero? ? super() : super(config)
      @config = Config.new(config, store)
      @read_timeout = read_timeout
      @unanswered = []
      connect
    end

    def connected?
      !@connection.nil?
    end

    # A call that was interrupted may have left a transaction open, so it ends the connection.
    def revalidate
      close unless @pending_reads.zero?
      connected?
    end

    def close
      @connection = nil
      @unanswered.clear
      super
    end

    def write(command)
      @unanswered << command
    end

    def write_multi(commands)
      @unanswered.concat(commands)
    end

    # A command runs when its reply is asked for, as only then is its timeout known.
    def read(timeout = nil)
      command = @unanswered.shift or raise failure(RedisClient::ConnectionError, "no command awaits a reply")
      seconds = timeout.nil? ? @read_timeout : timeout
      reply = @connection.exchange(command, seconds ? seconds.nonzero? : nil) do |message|
        RedisClient::CommandError.parse(message)
      end
      false.equal?(reply) ? raise(failure(RedisClient::ReadTimeoutError, "Waited #{seconds} seconds")) : reply
    rescue Larder::Error => e
      # After a ConnectionError, the client would send a pipeline's earlier commands again.
      raise failure(RedisClient::CommandError, e.message)
    end

    def measure_round_trip_delay
      started = Process.clock_gettime(Process::CLOCK_MONOTONIC, :float_millisecond)
      call(["PING"], nil)
      Process.clock_gettime(Process::CLOCK_MONOTONIC, :float_millisecond) - started
    end

    private

    def store
      raise ArgumentError, "the driver has no store; pass Larder::RedisDriver.for(store)"
    end

    def connect
      @connection = Connection.new(store)
    end

    def failure(kind, message)
      kind.with_config(message, config)
    end
  end
end

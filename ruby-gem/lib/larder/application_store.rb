# frozen_string_literal: true

require "logger"
require "monitor"
require "larder"
require "larder/rails_cache/location"

module Larder
  # The store for a part of an application: the one that its settings describe, or, given none, that
  # of Rails.cache if that is Larder. Nothing is opened until it is needed.
  class ApplicationStore
    SETTINGS = (Store::SETTINGS.map(&:to_sym) + %i[name private]).freeze

    def initialize(**settings)
      @location = RailsCache::Location.new(**settings)
      @follows_cache = settings.empty?
    end

    def store
      cache = ::Rails.cache if @follows_cache && defined?(::Rails.cache)
      return cache.larder if cache.respond_to?(:larder)

      @location.store { |level, message| ::Rails.logger&.warn(message) if level == :warn && defined?(::Rails.logger) }
    end
  end
end

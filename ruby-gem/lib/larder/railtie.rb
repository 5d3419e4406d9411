# frozen_string_literal: true

require "active_support/core_ext/numeric/bytes"

module Larder
  # Lets Rails find the session store and the Rack::Cache stores by name.
  class Railtie < ::Rails::Railtie
    config.before_initialize do
      if defined?(ActionDispatch::Session)
        ActionDispatch::Session.autoload :LarderStore, "action_dispatch/session/larder_store"
      end
    end

    config.after_initialize do |application|
      require "larder/rack_cache" if application.config.try(:action_dispatch)&.rack_cache
    end
  end
end

# frozen_string_literal: true

require "logger"
require "rails"
require "active_record/railtie"
require "action_controller/railtie"
require "action_view/railtie"
require "rack/attack"

module Shop
  class Application < Rails::Application
    config.load_defaults Rails::VERSION::STRING.to_f

    # `config.cache_store = :larder_store` is enough; these two let a test keep the store to itself.
    config.cache_store = :larder_store,
                         { size: ENV.fetch("CACHE_SIZE", nil), directory: ENV.fetch("CACHE_DIRECTORY", nil) }
    config.action_controller.perform_caching = true

    config.cache_classes = true
    config.eager_load = true
    config.logger = ActiveSupport::Logger.new($stdout)
    config.log_level = :info
    config.secret_key_base = ENV.fetch("SECRET_KEY_BASE") { SecureRandom.hex(64) }
  end
end

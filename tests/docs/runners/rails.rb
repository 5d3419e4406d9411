#!/usr/bin/env ruby
# frozen_string_literal: true

# Runs the block as an application's configuration, as a view, or in the booted application. Then serves a page.
require "logger"
require "rails"
require "action_controller/railtie"
require "active_support/core_ext/integer/time" # as a generated environment's file does
require_relative "../preludes/names"

BLOCK = ENV.fetch("BLOCK")
IS_CONFIGURATION = BLOCK.match?(/^config\./)

class Shop < Rails::Application
  config.load_defaults Rails::VERSION::STRING.to_f
  config.root = Dir.pwd
  config.eager_load = false
  config.hosts.clear
  config.logger = Logger.new($stderr, level: :warn)
  config.secret_key_base = "for a test"
  config.action_controller.perform_caching = true
  config.cache_store = :larder_store unless BLOCK.include?("cache_store")
end

script = Struct.new(:config).new(Shop.config).extend(Names)
Shop.initializer("block", after: :load_environment_config, before: :load_environment_hook) do
  script.run_block if IS_CONFIGURATION
end
Shop.initialize!
script.run_block unless IS_CONFIGURATION || ARGV == ["erb"]

class PagesController < ActionController::Base
  def show
    session[:user] = "ann"
    expires_in 1.minute, public: true
    render inline: ARGV == ["erb"] ? BLOCK : "<% cache 'page' do %>Home<% end %>"
  end
end

Shop.routes.draw { root "pages#show" }
script.expect_same(200, Rack::MockRequest.new(Rails.application).get("/").status)
abort "the page's fragment is not in Larder" if Rails.cache.larder.keys("views/").empty?

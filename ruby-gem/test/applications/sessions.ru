# frozen_string_literal: true

# A Rails application with its sessions and its HTTP cache in Larder, for sessions_test.rb.
require "logger"
require "rails"
require "action_controller/railtie"
require "larder"

class Shop < Rails::Application
  config.load_defaults Rails::VERSION::STRING.to_f
  config.root = ENV.fetch("STORES")
  config.cache_store = :larder_store, { name: "shop", directory: ENV.fetch("STORES"), size: "4M" }
  config.session_store :larder_store, key: "shop"
  config.action_dispatch.rack_cache = { metastore: "larder:/", entitystore: "larder:/", verbose: false }
  config.eager_load = false
  config.logger = Logger.new($stdout, level: :error)
  config.secret_key_base = "for a test"
end
Shop.initialize!

class PagesController < ActionController::Base
  def login
    reset_session
    render plain: session[:user] = params[:user]
  end

  def user
    render plain: session[:user].to_s
  end

  def count
    seen = session[:count].to_i
    sleep 0.001
    render plain: session[:count] = seen + 1
  end

  def failure
    session[:user] = "never saved"
    Process.kill(:KILL, Process.pid) if params[:kill]
    raise "a failure"
  end

  def nested
    render plain: session[:user] + Rack::MockRequest.new(Shop).get("/user", request.env.slice("HTTP_COOKIE")).body
  end

  def late
    self.response_body = Enumerator.new { |body| body << session[:user] }
    response.headers["Last-Modified"] = Time.now.httpdate
  end

  def page
    expires_in 1.hour, public: true
    response.headers["Vary"] = "Accept-Language"
    render plain: SecureRandom.hex(8) + ("é" * params[:size].to_i)
  end
end

Shop.routes.draw do
  %w[login user count failure nested late page].each { |action| get "/#{action}", to: "pages##{action}" }
end

{ "admin" => {}, "blog" => { namespace: "shop" } }.each do |name, options|
  map "/#{name}" do
    use ActionDispatch::Cookies
    use ActionDispatch::Session::LarderStore, { key: name, **options }
    run ->(env) { [200, {}, [env["rack.session"][:user].to_s]] }
  end
end
run Shop

# frozen_string_literal: true

require "json"
require "larder"

autoload :Place, "#{__dir__}/models"
autoload :Product, "#{__dir__}/models"
autoload :Redis, "redis"

# What the pages' Ruby takes for granted.
module Names
  def store = Larder::Store.open("shop")
  def product = defined?(Rails) ? Product.first : { "title" => "Tea" }
  def id = "3f9a"
  def render = "<p>Home"
  def top_products = ["Tea"]
  def fetch_places = JSON.load_file("#{__dir__}/places.json")

  # A Gemfile's line.
  def gem(name, **) = expect_same("larder", name)

  def expect_same(expected, actual)
    raise "#{actual.inspect} is not #{expected.inspect}" unless expected.eql?(actual)
  end

  def run_block = instance_eval(ENV.fetch("BLOCK"), "block", 1)
end

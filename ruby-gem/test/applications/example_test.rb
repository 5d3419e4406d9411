# frozen_string_literal: true

require "json"
require "net/http"
require "open3"
require_relative "../test_helper"
require_relative "../support/puma_server"

# Drives examples/rails over HTTP, under a Puma with two workers.
class ExampleTest < LarderTest
  include PumaServer

  EXAMPLE = File.expand_path("../../../examples/rails", __dir__)
  LIMIT = 50

  { "with" => "1", "without" => "0" }.each do |word, preload|
    define_method("test_#{word}_preloading") do
      serve("PRELOAD" => preload) do
        check_fragments
        check_throttling(spent: check_json)
      end
    end
  end

  private

  def check_fragments
    before = codes(get("/").body)

    assert_equal 7, before.size
    assert_equal [before], from_both_workers("/").map { |response| codes(response.body) }.uniq
    patch("/products/1", "name=%3CApples%3E")
    after = codes(get("/").body)

    assert_equal [after], from_both_workers("/").map { |response| codes(response.body) }.uniq
    assert_equal ["Fruit", "&lt;Apples&gt;"], (after.to_a - before.to_a).map(&:first)
  end

  def check_json
    first, second = Array.new(2) { JSON.parse(get("/api/summary").body) }
    patch("/products/2", "price=105")

    assert_equal first, second
    assert_equal first["total"] + 100, JSON.parse(get("/api/summary").body)["total"]
    3
  end

  def check_throttling(spent:)
    statuses = Array.new(8) { Thread.new { Array.new(LIMIT / 2) { get("/api/summary").code } } }.flat_map(&:value)

    assert_equal({ "200" => LIMIT - spent, "429" => (LIMIT * 3) + spent }, statuses.tally)
    flooded = Larder::Store.open(Dir.children(directory).grep(/\Alarder-shop-production-/).first[7..], directory:)
    statuses = Array.new(200) do |round|
      200.times { |number| flooded.set("flood #{round} #{number}", "x" * 1000) }
      get("/api/summary").code
    end

    assert_equal ["429"], statuses.uniq
    assert_operator flooded.stats[:evictions], :>, 20_000
  end

  def codes(page)
    page.scan(%r{>([^<>]+) <code>(\h+)</code>}).to_h
  end

  def from_both_workers(path)
    responses = []
    wait_until("both workers have answered") do
      responses.concat(Array.new(6) { Thread.new { get(path) } }.map(&:value))
      responses.uniq { |response| response["X-Worker"] }.size == 2
    end
    responses
  end

  def get(path)
    Net::HTTP.start("127.0.0.1", @port, nil) { |http| http.get(path) }
  end

  def patch(path, body)
    form = { "Content-Type" => "application/x-www-form-urlencoded" }

    assert_equal "204", Net::HTTP.start("127.0.0.1", @port, nil) { |http| http.patch(path, body, form) }.code
  end

  def serve(variables, &)
    # The period is so long that no test sees it end.
    env = { "RAILS_ENV" => "production", "PORT" => "0", "THROTTLE_SECONDS" => (10**10).to_s, "CACHE_SIZE" => "8M",
            "CACHE_DIRECTORY" => directory, "DATABASE" => File.join(directory, "shop.sqlite3"), **variables }
    output, status = Open3.capture2e(env, RbConfig.ruby, "db/setup.rb", chdir: EXAMPLE)

    assert_predicate status, :success?, output
    with_puma(env, chdir: EXAMPLE, &)
  end
end

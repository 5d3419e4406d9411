# frozen_string_literal: true

require "net/http"
require_relative "../test_helper"
require_relative "../support/puma_server"

# The session store and Rack::Cache's stores, in Rails under a Puma with two workers.
class RailsSessionsTest < LarderTest
  include PumaServer

  def test_under_puma
    env = { "RAILS_ENV" => "production", "STORES" => directory }
    with_puma(env, "--preload", "-w2", "-t4:4", "-btcp://127.0.0.1:0", File.join(__dir__, "sessions.ru")) do
      check_logging_in
      check_other_applications
      check_concurrent_requests
      check_endings
      check_http_cache
    end
  end

  private

  def check_logging_in
    stranger = "shop=#{"0" * 32}"
    first = log_in(stranger)
    second = log_in(first)

    assert_equal(["", "", "ann"], [stranger, first, second].map { |cookie| get("/user", cookie).body })
    2000.times { |number| shop.set("flood #{number}", "x" * 4000) }
    shop.clear

    assert_equal "ann", get("/user", second).body
    refute shop.session?(second.sub("=", ":"))
  end

  def check_other_applications
    cookie = log_in

    assert_equal(["", "ann"], %w[admin blog].map { |name| get("/#{name}", cookie.sub("shop", name)).body })
  end

  def check_concurrent_requests
    cookie = log_in

    assert_equal [*1..50], Array.new(50) { Thread.new { Integer(get("/count", cookie).body) } }.map(&:value).sort
  end

  def check_endings
    cookie = log_in

    assert_equal "500", get("/failure", cookie).code
    assert_equal(%w[annann ann ann], %w[/nested /late /user].map { |path| get(path, cookie).body })
    assert_raises(EOFError, Errno::ECONNRESET) { get("/failure?kill=1", cookie) }
    assert_equal "ann", get("/user", cookie).body
  end

  def check_http_cache
    english, again, italian = %w[en en it].map { |language| get("/page", "a=secret", "Accept-Language" => language) }

    assert_equal [english.body, "fresh"], [again.body, again["X-Rack-Cache"]]
    refute_equal english.body, italian.body
    refute_match(/secret/, shop.get_many(shop.keys("rack-cache:meta:")).values.join)
    shop.delete_prefix("rack-cache:body:")

    assert_match(/\A(?!#{english.body})\h{16}\z/, get("/page", "", "Accept-Language" => "en").body)
    2.times { assert_equal 6_000_016, get("/page?size=3000000").body.bytesize }
  end

  def shop
    @shop ||= Larder::Store.open("shop", directory:)
  end

  def log_in(cookie = "")
    get("/login?user=ann", cookie)["Set-Cookie"][/shop=\h+/]
  end

  def get(path, cookie = "", headers = {})
    headers = headers.merge("Cookie" => cookie)
    Net::HTTP.start("127.0.0.1", @port, nil, max_retries: 0) { |http| http.get(path, headers) }
  end
end

# frozen_string_literal: true

require "active_support/core_ext/kernel/reporting"
require_relative "rails_helper"

# Passing over the keys that lack a pattern's literal part never changes what delete_matched deletes.
class KeyPatternTest < RailsTest
  KeyPattern = Larder::RailsCache::KeyPattern

  REGEXP_PARTS = %w[a b ab / - . \. \/ \d \b ^ \A $ .* ? * + {0} {0,1} | (a) (?#c) (?i) [ab] é].push(" ").freeze
  GLOB_PARTS = %w[a b ab / - . * ? [ab] [^a] \\ \* {a,b} é].freeze
  KEY_PARTS = ["a", "b", "A", "/", "-", ".", "*", "1", "\n", " ", "é", "\xFF", "\0"].freeze

  # Random patterns repeat their repetitions, which Ruby warns of.
  def run = silence_warnings { super }

  def test_every_matching_key_has_the_required_part
    keys = Array.new(300) { join(KEY_PARTS) }
    patterns = Array.new(1500) { |number| number.even? ? random_regexp : join(GLOB_PARTS) }.compact
    patterns.each do |matcher|
      pattern = KeyPattern.new(matcher)
      part = pattern.required_part

      assert_empty keys.select { |key| !key.b.include?(part) && pattern.match?(key.dup) }, matcher.inspect
    end
  end

  def test_the_usual_patterns_have_one
    parts = [%r{^users/7/}, /\Aviews\.v2:/, /.*total/, /tags?/, "users/*", "*:count"].map do |matcher|
      KeyPattern.new(matcher).required_part
    end

    assert_equal ["users/7/", "views.v2:", "total", "tag", "users/", ":count"], parts
  end

  def test_rare_keys_are_found_among_many
    cache.write_multi(Array.new(5000) { |number| ["key/#{number}", 1] }.to_h)

    assert_equal [11, 4989], [cache.delete_matched(%r{^key/499}), cache.larder.keys("key/").size]
  end

  private

  def join(parts) = Array.new(random.rand(5)) { parts.sample(random:) }.join

  def random_regexp
    Regexp.new(join(REGEXP_PARTS), [0, 0, Regexp::IGNORECASE, Regexp::EXTENDED].sample(random:))
  rescue RegexpError
    nil
  end
end

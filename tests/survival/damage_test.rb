# frozen_string_literal: true

require_relative "survival_helper"

# PHP's and Ruby's decoders, which the fuzzers cannot reach, answer a damaged value with a miss, an error or a value.
class DamageTest < SurvivalTest
  def test_php = assert_survives(*PHP, "#{__dir__}/damage/values.php")
  def test_ruby = assert_survives(*RUBY, "#{__dir__}/damage/values.rb")

  private

  def assert_survives(*command)
    rounds = amount("DAMAGED_VALUES", 20_000)
    accepted = Integer(output_of(*command, @directory, rounds.to_s, SEED, rlimit_data: 256 << 20))
    assert_includes (rounds / 100)...rounds, accepted
  end
end

# frozen_string_literal: true

require_relative "survival_helper"

# A process's own memory stays flat, however many requests or calls it serves.
class MemoryTest < SurvivalTest
  def test_php_requests
    # PHP-FPM's worker may be another user.
    File.chmod(0o777, @directory)
    File.chmod(0o711, File.dirname(@directory))
    assert_flat("PHP requests", [*PHP, "#{__dir__}/memory/requests.php"], amount("REQUESTS", 10_000), 128)
  end

  def test_ruby_calls
    assert_flat("Ruby calls", [RbConfig.ruby, "#{__dir__}/memory/calls.rb"], amount("CALLS", 200_000), 2048)
  end

  private

  # The first three tenths fill the allocators' pools. An allocator's whims only ever add to a sample.
  def assert_flat(name, command, count, slack_kb)
    samples = output_of(*command, @directory, count.to_s).split.map { |sample| Integer(sample) }
    puts "#{count} #{name}: #{samples.join(", ")} KB"
    assert_equal 10, samples.size
    assert_operator samples.last(3).min - samples.first(3).max, :<=, slack_kb
  end
end

# frozen_string_literal: true

require "minitest/autorun"
require "timeout"
require "tmpdir"
require "larder"
require_relative "support/processes"
require_relative "support/random_values"
require_relative "support/scheduler"

class LarderTest < Minitest::Test
  include Processes

  # A folder for this test's named stores. It is made before any fork, so that it is always removed.
  attr_reader :directory

  def before_setup
    super
    @directory = Dir.mktmpdir("larder-test", "/dev/shm")
  end

  def store
    @store ||= Larder::Store.open("test", directory:, size: "16M")
  end

  # Follows Minitest's --seed.
  def random
    @random ||= Random.new(Integer(ENV.fetch("SEED", "1")))
  end

  def teardown
    end_children
    FileUtils.remove_entry(@directory)
  end

  # Unlike ==, this tells encodings, key order, 1 from 1.0, and 0.0 from -0.0.
  def assert_identical(expected, actual, message = nil)
    assert_equal describe(expected), describe(actual), message
  end

  private

  def describe(value)
    case value
    when Array then [value.class, value.map { |item| describe(item) }]
    when Hash then [value.class, value.default, value.compare_by_identity?, describe(value.to_a)]
    when String then [value.class, value.encoding, value.b]
    else [value.class, Marshal.dump(value)]
    end
  end
end

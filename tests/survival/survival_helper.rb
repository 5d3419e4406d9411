# frozen_string_literal: true

require "json"
require "larder"
require "minitest/autorun"
require "open3"
require "tmpdir"

# Each test has a folder of its own for its stores.
class SurvivalTest < Minitest::Test
  SEED = ENV.fetch("SEED", "1")
  LARDER = ENV.fetch("LARDER")
  PHP = ["php", "-n", "-dextension=posix", "-dextension=#{ENV.fetch("LARDER_SO")}", "-ddisplay_errors=stderr"].freeze
  RUBY = [RbConfig.ruby, "--disable-gems"].freeze

  def setup
    @directory = Dir.mktmpdir(nil, ENV.fetch("STORES"))
  end

  def teardown = FileUtils.remove_entry(@directory)

  private

  def amount(name, default) = Integer(ENV.fetch(name, default))

  def output_of(*command, **limits)
    output, errors, status = Open3.capture3(*command, **limits)
    assert_predicate status, :success?, "#{command.join(" ")}: #{status}\n#{errors}#{output}"
    output
  end
end

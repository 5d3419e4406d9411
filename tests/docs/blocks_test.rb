# frozen_string_literal: true

require "minitest/autorun"
require "open3"
require "yaml"
require_relative "page"
require_relative "program"

# One test for each fenced block. notes.yml has what a block needs besides its language's prelude.
class BlocksTest < Minitest::Test
  parallelize_me!

  NOTES = YAML.load_file("#{__dir__}/notes.yml", aliases: true)
  BLOCKS = Page.all.flat_map(&:blocks)
  SANDBOX = ["timeout", "--foreground", "--signal=KILL", "120", "#{__dir__}/sandbox.sh"].freeze
  HAS_SANDBOX = system("unshare", "--map-root-user", "--mount", "--net", "true", err: File::NULL)
  # No LARDER_STORE, REDIS_URL or proxy of the developer's may reach a block.
  ENVIRONMENT = ENV.slice("ROOT", "DIST", "LANG", "RUBYLIB", "GEM_PATH", "PHP_LIBRARIES")
                   .merge("PATH" => "#{ENV.fetch("DIST")}:#{ENV.fetch("PATH")}:/usr/sbin")

  BLOCKS.each do |block|
    notes = NOTES.fetch(block.path, {}).select { |text, _| block.code.include?(text) }
    note = notes.values.reduce({}, :merge)
    next if note["unrun"] || (block.language == "text" && note.empty?)

    define_method("test_#{block.path}:#{block.line}") { check(block, note) }
  end

  def test_every_note_has_a_block
    stale = NOTES.flat_map do |path, notes|
      codes = BLOCKS.select { |block| block.path == path }.map(&:code)
      notes.keys.reject { |text| codes.any? { |code| code.include?(text) } }.map { |text| "#{path}: #{text}" }
    end

    assert_empty stale
  end

  private

  def check(block, note)
    return assert_doctest(block) if block.language.start_with?("rust")

    program = Program.new(block, note)
    skip "this user cannot create namespaces" unless HAS_SANDBOX
    skip "#{note["needs"]} is not set" if note["needs"] && !ENV.key?(note["needs"])
    environment = ENVIRONMENT.merge(program.environment)
    output, status = Open3.capture2e(environment, *SANDBOX, *program.command, unsetenv_others: true)

    assert_predicate status, :success?, "#{program.code}\n#{output}"
    Array(note["prints"]).each { |text| assert_includes output, text }
  end

  def assert_doctest(block)
    assert_includes File.read("core/src/lib.rs"), %(include_str!("../../#{block.path}")), "`cargo test` must run it"
  end
end

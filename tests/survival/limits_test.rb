# frozen_string_literal: true

require_relative "survival_helper"

# Input that is far too deep or too large is refused, by a process that has little memory and processor time.
# Running out of either would kill it.
class LimitsTest < SurvivalTest
  CAUSE = /nested|too large|larger|do not fit|is over|has over/
  CAPS = { rlimit_data: 256 << 20, rlimit_cpu: 5, rlimit_core: 0 }.freeze

  # `doubled` is a few hundred bytes in its own language, and a terabyte once each part is written out.
  PHP_VALUES = {
    "deep" => "$v = []; for ($i = 0; $i < 20000; $i++) { $v = [$v]; }",
    "deep objects" => "$v = null; for ($i = 0; $i < 20000; $i++) { $v = (object) ['v' => $v]; }",
    "doubled" => "$v = ['text']; for ($i = 0; $i < 40; $i++) { $v = [$v, $v]; }",
    "doubled beside a hook" => "$v = [1]; for ($i = 0; $i < 40; $i++) { $v = [$v, $v]; } $v = [new ArrayObject(), $v];",
    "deep by repeating" => "for ($v = [new ArrayObject(), []], $i = 1; $i < 20000; $i++) { $v[] = [$v[$i]]; }",
    "repeated" => "$v = array_fill(0, 100000, str_repeat('x', 1 << 20));",
    "large" => "$v = str_repeat('x', 100 << 20);"
  }.freeze
  PHP_USES = ["$store->set('key', $v)", "$store->createList('list', [['v' => $v]])",
              "$store->list('list')->query()->addCriteria('v', $v, 'IN')->getCount()"].freeze

  RUBY_VALUES = {
    "deep" => "v = 100_000.times.inject([]) { |inner, _| [inner] }",
    "deep objects" => "Link = Struct.new(:v); v = 100_000.times.inject(nil) { |inner, _| Link.new(inner) }",
    "large" => "v = 'x' * (100 << 20)"
  }.freeze
  RUBY_USES = ["store.set('key', v)", "store.create_list('list', [{ v: v }])"].freeze

  def setup
    super
    @store = Larder::Store.open("limits", directory: @directory, size: "16M")
    @store.create_list("list", [{ "v" => 1 }])
  end

  def teardown
    assert_equal [[{ "v" => 1 }], []], [@store.list("list").to_a, @store.verify]
    super
  end

  def test_php
    open = "$store = Larder\\Store::open('limits', ['directory' => $argv[1]]);"
    failures = PHP_VALUES.to_a.product(PHP_USES).filter_map do |(name, value), use|
      code = "#{open} #{value} try { #{use}; } catch (Larder\\Exception | ValueError | TypeError $e) { " \
             "fwrite(STDERR, $e->getMessage()); exit(3); }"
      complaint("#{name} in #{use}", *PHP, "-dmemory_limit=-1", "-r", code, @directory)
    end
    assert_empty failures
  end

  def test_ruby
    open = "store = Larder::Store.open('limits', directory: ARGV[0])"
    failures = RUBY_VALUES.to_a.product(RUBY_USES).filter_map do |(name, value), use|
      code = "#{open}; #{value}; begin; #{use}; rescue Larder::Error, ArgumentError => e; warn e.message; exit 3; end"
      complaint("#{name} in #{use}", *RUBY, "-rlarder", "-e", code, @directory)
    end
    assert_empty failures
  end

  def test_the_command_line
    deep = ("[" * 1_000_000) + ("]" * 1_000_000)
    deep_map = "[#{'{"a":' * 1_000_000}1#{"}" * 1_000_000}]"
    inputs = {
      %w[set key --json] => [deep, "[#{"1," * 20_000_000}1]"],
      %w[list import list -] => [deep, deep_map, "a\n\"#{"x" * (100 << 20)}", "#{"a," * 10_000_000}\n1\n"]
    }
    command = [LARDER, "--store", "limits", "--directory", @directory]
    failures = inputs.flat_map do |arguments, texts|
      texts.filter_map { |input| complaint("#{input[0, 9].inspect} in #{arguments}", *command, *arguments, input:) }
    end
    assert_empty failures
  end

  private

  def complaint(name, *command, input: "")
    _, errors, status = Open3.capture3(*command, stdin_data: input, **CAPS)
    return if status.exitstatus == 3 && errors.size < 1000 && errors.match?(CAUSE)

    "#{name}: #{status}, #{errors[0, 300]}"
  end
end

# frozen_string_literal: true

# How one block is run. Its runner finds the code in $BLOCK.
class Program
  Unknown = Class.new(StandardError)

  # A line of shell that starts with anything else might act on the real machine.
  SAFE_COMMAND = %r{\A(\#|$|\w+=|\$(php|ruby)\s|\./|(target/dist/)?larder\s|source\ <\(larder\s|
                    (cc|curl|echo|export|printf|puma|ruby|wait)\b)}x
  # `expression // [a literal]` in PHP, and `expression # {a literal}` in Ruby.
  SHOWN_RESULT = { "php" => %r{^(\$.*); +// (\[[^…\n]*\])$}, "ruby" => /^(\w.*?) +# ([\[{][^…\n]*[\]}])$/ }.freeze

  attr_reader :code, :command

  def initialize(block, note)
    @language = block.language
    @note = note
    @code = prepare(block.code)
    @command = note["with"] ? shell(note["with"]) : runner
  end

  def environment
    redis = "redis://:PASSWORD@127.0.0.1" if code.match?(/redis:|REDIS_URL|LARDER_REMOTE/)
    { "BLOCK" => code, "REDIS_URL" => redis, "LARDER_REMOTE" => (redis if @language == "ini") }
  end

  private

  def prepare(code)
    code = code.lines.reject { |line| line.start_with?(*@note.fetch("without", {}).keys) }.join
    refuse_unknown_commands(code) if @language == "sh"
    code = @note.fetch("replace", {}).reduce(code) { |text, (old, new)| text.gsub(old) { new } }
    code = code.gsub(SHOWN_RESULT[@language], 'expect_same(\2, \1);') if SHOWN_RESULT.key?(@language)
    "#{code.gsub("redis.internal", "127.0.0.1")}#{@note["then"]}"
  end

  def refuse_unknown_commands(code)
    unknown = code.gsub("\\\n", "").lines.grep_v(SAFE_COMMAND).first
    raise Unknown, "add to SAFE_COMMAND, or say in notes.yml why it is not run: #{unknown}" if unknown
  end

  def runner
    case @language
    when "sh" then shell(code)
    when "php" then run_by("php.sh", "block.php")
    when "ruby", "erb" then rails? ? run_by("rails.rb", @language) : run_by("ruby.rb")
    when "c", "ini" then run_by("#{@language}.sh")
    when "yaml" then code.match?(/^(framework|larder):/) ? run_by("php.sh", "symfony.php") : run_by("yaml.rb")
    else raise Unknown, "say in notes.yml how to run this #{@language.inspect} block, or why not"
    end
  end

  def rails?
    @language == "erb" || code.match?(/^[^#\n]*\b(config|Rails)\./)
  end

  def shell(script)
    ["bash", "-c", %(source "#{__dir__}/preludes/shell.sh"\n#{script})]
  end

  def run_by(name, *arguments)
    ["#{__dir__}/runners/#{name}", *arguments]
  end
end

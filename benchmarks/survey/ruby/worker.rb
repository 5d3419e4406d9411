# frozen_string_literal: true

require "json"

# One call to time, for Larder and for the peer. Each proc is given the number of the turn.
# +expected+ is the result, or a proc that judges it; +before+ runs untimed; +rival+ runs in a second process.
Operation = Struct.new(:call, :expected, :peer, :before, :rival)

def op(call, expected, peer = nil, before: nil, rival: nil) = Operation.new(call, expected, peer, before, rival)

# What data.php wrote.
module Files
  COUNTS = [100, 5000, 50_000].freeze

  def self.lines(name) = File.readlines(File.join(ENV.fetch("SURVEY_DATA"), name), chomp: true)
  def self.read(name) = lines(name).map { |line| line.split("\t") }
  def self.shapes = read("values").map { |shape, size, json| [shape, size, JSON.parse(json), json] }
end

# Times operations for Larder or for its peers, as survey.php asks.
class Worker
  def initialize(peer:)
    @peer = peer
    @rows = []
    @turn = 0
  end

  def peer? = @peer

  # +title+ has %s for each operation's name. The block runs once before each operation.
  def offer(title, peer_name, operations, &set_up)
    operations.each do |name, operation|
      @rows << ["Survey, #{format(title, name)}\t#{peer_name}", operation, set_up] if !@peer || operation.peer
    end
  end

  def serve
    $stdout.sync = true
    puts @rows.map(&:first), ""
    current = nil
    $stdin.each_line do |request|
      number, duration, most_calls = request.split.map(&:to_i)
      _, operation, set_up = @rows[number]
      set_up&.call unless number == current
      current = number
      puts beside(operation.rival, duration) { time(operation, now + duration, most_calls) }.join(" ")
    end
  end

  private

  def now = Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)

  def time(operation, deadline, most_calls)
    call = @peer ? operation.peer : operation.call
    times = []
    until times.size == most_calls || (times.any? && now > deadline)
      @turn += 1
      operation.before&.call(@turn)
      start = now
      result = call.call(@turn)
      times << (now - start)
      check(operation.expected, result)
    end
    times
  end

  def check(expected, result)
    right = expected.is_a?(Proc) ? expected.call(result, @turn) : expected == result
    raise "A wrong result: #{result.inspect[0, 300]}" unless right
  end

  def beside(rival, duration)
    return yield unless rival

    times = IO.popen("-") do |child|
      compete(rival, duration) unless child
      child.getc
      yield
    end
    Process.last_status.success? ? times : raise("The second process failed.")
  end

  def compete(rival, duration)
    system("taskset -pc $SURVEY_RIVAL_CORE $PPID >/dev/null", exception: true)
    print "."
    deadline = now + duration
    rival.call while now < deadline
    exit!(true)
  end
end

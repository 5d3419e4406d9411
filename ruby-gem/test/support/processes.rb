# frozen_string_literal: true

# Real child processes, which a test always ends.
module Processes
  PATIENCE_SECONDS = 60

  Child = Struct.new(:pid, :output) do
    def result
      outcome = Timeout.timeout(PATIENCE_SECONDS) { Marshal.load(output.read) }
      outcome.is_a?(Exception) ? raise(outcome) : outcome
    end
  end

  # Runs the block in a fork.
  def child
    reader, writer = IO.pipe(binmode: true)
    pid = fork do
      writer.write(Marshal.dump(yield))
    rescue StandardError, Minitest::Assertion => e
      writer.write(Marshal.dump(RuntimeError.new(e.full_message)))
    ensure
      exit!
    end
    writer.close
    children.push(Child.new(pid, reader)).last
  end

  # Starts +count+ forks together, and returns their results.
  def race(count)
    gate, opener = IO.pipe
    racers = Array.new(count) do |number|
      child do
        opener.close
        gate.read
        yield number
      end
    end
    opener.close
    racers.map(&:result)
  end

  def wait_until(what)
    deadline = Process.clock_gettime(Process::CLOCK_MONOTONIC) + PATIENCE_SECONDS
    until (outcome = yield)
      flunk "gave up waiting until #{what}" if Process.clock_gettime(Process::CLOCK_MONOTONIC) > deadline
      sleep 0.005
    end
    outcome
  end

  # Returns a child that has been stopped while it holds the lock on "contended", or the one that the block takes.
  def stopped_writer(name, **settings)
    probe = Larder::Store.open(name, **settings, timeout: 0.02)
    writer = child { loop { block_given? ? yield(probe) : probe.set("contended", "x" * 2000) } }
    wait_until("the writer is caught with the lock") do
      Process.kill(:STOP, writer.pid)
      Process.wait(writer.pid, Process::WUNTRACED)
      block_given? ? yield(probe) : probe.delete("contended")
      Process.kill(:CONT, writer.pid) && false
    rescue Larder::TimeoutError
      writer
    end
  end

  def children
    @children ||= []
  end

  def end_children
    children.each do |process|
      Process.kill(:KILL, process.pid)
      Process.wait(process.pid)
      process.output.close
    end
  end
end

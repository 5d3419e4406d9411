# frozen_string_literal: true

# The least that Ruby accepts: sleeping fibers take turns.
class Scheduler
  def initialize = @sleepers = []
  def fiber(&) = Fiber.new(blocking: false, &).tap(&:resume)
  def kernel_sleep(*) = @sleepers.push(Fiber.current) && Fiber.yield
  def close = (@sleepers.shift.resume until @sleepers.empty?)
  %i[block unblock io_wait fiber_interrupt].each { |name| define_method(name) { |*| raise "unexpected #{name}" } }
end

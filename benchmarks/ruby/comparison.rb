# frozen_string_literal: true

require "json"

# Times Larder and a peer in turns, and prints a row for the report.
class Comparison
  def initialize(group, filters, rounds: 21, round_seconds: 0.012)
    @group = group
    @filters = filters
    @rounds = rounds
    @round_seconds = round_seconds
  end

  def wanted?(name)
    @filters.empty? || @filters.any? { |filter| name.include?(filter) }
  end

  # Each side is a lambda that does its work a given number of times, and checks the result.
  def row(name, larder:, peer:, peer_name:, target: nil)
    sides = [larder, peer]
    counts = sides.map { |side| calibrate(side) }
    rounds = Array.new(@rounds) do
      sides.zip(counts).map do |side, count|
        (seconds(side, count) * 1e9 / count).round(1)
      end
    end
    ours, theirs = rounds.transpose
    puts JSON.generate({ group: @group, name:, unit: "ns", larder: ours, peer: theirs, peer_name:, target: }.compact)
  end

  private

  # The first calls pause to compile, and the best of two runs leaves out a pause to collect.
  def calibrate(side)
    warmed = 0
    warmed += seconds(side, 1) while warmed < 4 * @round_seconds
    count = 1
    count *= 2 while (taken = Array.new(2) { seconds(side, count) }.min) < @round_seconds / 4
    (count * @round_seconds / taken).ceil
  end

  def seconds(side, count)
    started = Process.clock_gettime(Process::CLOCK_MONOTONIC)
    side.call(count)
    Process.clock_gettime(Process::CLOCK_MONOTONIC) - started
  end
end

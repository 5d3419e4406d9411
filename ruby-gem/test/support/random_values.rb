# frozen_string_literal: true

# Seeded values of every kind.
class RandomValues
  Point = Struct.new(:x, :y)

  SCALARS = [
    nil, true, false, 0, -1, 255, 2**62, (2**63) - 1, -(2**63), 1.0, -0.0, 1e300, Float::NAN, Float::INFINITY,
    "", "Más", "\xFF\0".b, "\xFF", "ascii".encode("US-ASCII"), "long" * 1000, :name, :città, :""
  ].freeze
  KEYS = [:id, :name, :città, "id", "Más", "\xFF".b, 0, -7, 2**62].freeze
  RUBY_ONLY = [2**63, 2**200, 1r, 1..3, Time.at(1, 5, :nsec), Point.new(1, [2]), "é".encode("ISO-8859-1")].freeze

  def initialize(random, scalars: SCALARS + RUBY_ONLY)
    @random = random
    @scalars = scalars
  end

  def next(depth = 3)
    case depth.zero? ? 0 : @random.rand(4)
    when 0 then @scalars.sample(random: @random)
    when 1 then Array.new(@random.rand(5)) { self.next(depth - 1) }
    when 2 then record(some_keys, depth)
    else some_keys.then { |keys| Array.new(@random.rand(4)) { record(keys, depth - 1) } }
    end
  end

  private

  def some_keys
    KEYS.sample(@random.rand(KEYS.size + 1), random: @random)
  end

  def record(keys, depth)
    keys.to_h { |key| [key, self.next([depth - 1, 0].max)] }
  end
end

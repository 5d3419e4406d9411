# frozen_string_literal: true

module Larder
  # Collects what a value rests on, from the calls that its fiber makes while it is computed.
  class Frame
    def self.current
      Thread.current[:larder_frame]
    end

    def enter
      outer = Frame.current
      Thread.current[:larder_frame] = self
      yield
    ensure
      Thread.current[:larder_frame] = outer
    end
  end
end

# frozen_string_literal: true

module Larder
  # The fields of a record that only Ruby can restore, and what queries see in their place.
  module Opaque # :nodoc:
    # Marshal takes several microseconds over a time, and a table's rows have two each. Those in UTC
    # or in a Rails zone are therefore "T", seconds, nanoseconds and any zone's name.
    TIME_MARK = "T"
    TIME_LAYOUT = "aq<L<a*"
    MOST_DIGITS = 100

    class << self
      # The bytes, then the kind of stand-in and its parts, if there is one.
      def dump(value)
        [dump_time(value) || Marshal.dump(value), *stand_in(value)]
      end

      def load(bytes)
        # Whoever can write the store is trusted by its users.
        return Marshal.load(bytes) unless bytes.start_with?(TIME_MARK) # rubocop:disable Security/MarshalLoad

        _, seconds, nanoseconds, zone = bytes.unpack(TIME_LAYOUT)
        utc = Time.at(seconds, nanoseconds, :nsec, in: "UTC")
        zone.empty? ? utc : ActiveSupport::TimeWithZone.new(utc, Time.find_zone!(zone.force_encoding(Encoding::UTF_8)))
      end

      private

      def zoned?(value)
        defined?(ActiveSupport::TimeWithZone) && value.instance_of?(ActiveSupport::TimeWithZone)
      end

      def dump_time(time)
        zone = zoned?(time) ? time.time_zone.name : ("" if time.instance_of?(Time) && time.utc?)
        return unless zone && time.to_i.bit_length < 64 && (time.to_r * 1_000_000_000).denominator == 1

        [TIME_MARK, time.to_i, time.nsec, zone].pack(TIME_LAYOUT)
      end

      def stand_in(value)
        if value.is_a?(Time) then [:instant, value.to_i, value.nsec]
        elsif value.is_a?(String) then text(value)
        elsif value.is_a?(Numeric) then number(value)
        elsif defined?(::Date) && value.is_a?(::Date) then date(value)
        end
      end

      def text(string)
        [:string, string.encode(Encoding::UTF_8, invalid: :replace, undef: :replace).scrub]
      end

      def number(value)
        return unless value.real?
        # An integer comes here only beyond 64 bits, where just its digits compare exactly.
        return [:string, value.to_s] if value.is_a?(Integer)

        [:decimal, digits(value)]
      end

      # Other languages are shown this text, and BigDecimal's own is "0.1999e2".
      def digits(value)
        return value.to_f.to_s if value.is_a?(Rational)

        is_short = defined?(::BigDecimal) && value.is_a?(::BigDecimal) && value.exponent.abs <= MOST_DIGITS
        is_short ? value.to_s("F").delete_suffix(".0") : value.to_s
      end

      def date(value)
        return stand_in(value.to_time) if value.is_a?(::DateTime)

        day = value.gregorian
        [:date, day.year, day.month, day.day]
      end
    end
  end
end

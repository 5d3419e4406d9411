# frozen_string_literal: true

module Larder
  module RailsCache
    # What delete_matched looks for: a Regexp or a glob.
    class KeyPattern # :nodoc:
      # The plain ASCII at a pattern's start, less a last character that may be repeated or left out.
      REGEXP_START = %r{\A(?:\\A|\^|\.\*)?((?:[\w :/=@,-]|\\[-./:])+)(?![?*+\{(])}
      GLOB_START = %r{\A[*?]*([\w :/=@,.-]+)}

      def initialize(matcher)
        unless matcher.is_a?(Regexp) || matcher.is_a?(String)
          raise ArgumentError, "delete_matched takes a Regexp or a glob String, not #{matcher.inspect}"
        end

        @matcher = matcher
        @is_glob = matcher.is_a?(String)
        @is_binary = matcher.encoding == Encoding::BINARY
      end

      # Bytes that every matching key contains, so that the store can pass over most others.
      def required_part
        return @matcher.b[GLOB_START, 1].to_s if @is_glob

        source = @matcher.source.b
        return "" if source.include?("|") || @matcher.options.anybits?(Regexp::IGNORECASE | Regexp::EXTENDED)

        source[REGEXP_START, 1].to_s.delete("\\")
      end

      def match?(key)
        return File.fnmatch?(@matcher, as_text(key).tr("\0", "\uFFFD"), File::FNM_DOTMATCH) if @is_glob

        @matcher.match?(@is_binary ? key.b : as_text(key))
      end

      private

      def as_text(key)
        key.force_encoding(Encoding::UTF_8).valid_encoding? ? key : key.scrub
      end
    end
  end
end

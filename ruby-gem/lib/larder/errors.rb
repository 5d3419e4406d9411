# frozen_string_literal: true

module Larder
  # Any failure of a store. Bad settings and arguments raise ArgumentError or TypeError instead.
  class Error < StandardError; end

  # The store belongs to another user.
  class AccessError < Error; end

  # A command on the structures was refused. The message is Redis's, such as "WRONGTYPE ...".
  class CommandError < Error; end

  # The key holds no integer, or the counter would leave the 64-bit range.
  class CounterError < Error; end

  # The data does not fit. A cache key no longer has a value; a list is as it was.
  class FullError < Error; end

  # The list has expired or been dropped.
  class NotFoundError < Error; end

  # A stopped process held a lock for longer than +timeout+. Nothing was changed.
  class TimeoutError < Error; end

  # The remote server is down or slow. A write may or may not have reached it.
  class UnavailableError < Error; end

  # A value cannot be encoded or decoded.
  class ValueError < Error; end

  # The store was made by a release of Larder with another layout.
  class VersionError < Error; end
end

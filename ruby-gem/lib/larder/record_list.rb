# frozen_string_literal: true

module Larder
  # The list with a given name, whichever version is current, and a query for all of it. Once the
  # list has expired or been dropped, its methods raise NotFoundError.
  class RecordList < Query
    def name
      @list.name
    end

    def size
      @list.info.fetch(:records)
    end
    alias length size

    def query
      Query.new(@list)
    end

    # The record with this id, or nil. Ids compare as = does, so "7" finds 7. With a block it is
    # Enumerable's.
    def find(id = nil)
      block_given? ? super : @list.find(id)
    end

    def has?(id)
      @list.has?(id)
    end
    alias has has?

    # Appends a record, and returns its id.
    def push(record)
      @list.push(record)
    end

    def <<(record)
      push(record)
      self
    end

    # Merges fields into a record, and answers whether the id was there.
    def update(id, changes)
      # Rails' HashWithIndifferentAccess would count as an object.
      @list.update(id, changes.is_a?(Hash) ? changes.to_hash.to_h : changes)
    end

    def remove(id)
      @list.remove(id)
    end

    def headers
      @list.headers
    end

    # The seconds left, or nil if the list never expires.
    def ttl
      @list.info.fetch(:ttl)
    end

    def expire(ttl)
      @list.expire(ttl)
    end

    # Deletes the list, and answers whether it was there. With a count it is Enumerable's.
    def drop(*count)
      count.empty? ? @list.delete : super
    end

    def inspect
      "#<#{self.class} #{name.inspect}>"
    end
  end
end

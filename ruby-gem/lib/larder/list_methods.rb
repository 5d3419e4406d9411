# frozen_string_literal: true

module Larder
  # The part of Store that makes and finds lists. They are never evicted, and +clear+ leaves them.
  module ListMethods
    # Replaces any list of that name, in one step. +records+ is anything with +each+, and is streamed.
    def create_list(name, records, id: nil, ttl: nil, headers: nil, fields: nil, chunk_size: nil)
      load_list(name, { id:, ttl:, headers:, fields:, chunk_size: }, nil) { records }
    end

    # The list, made from the block's records if it is missing. One process runs the block; the others
    # wait, or take the old list for up to +stale+ seconds after it has expired.
    def remember_list(name, id: nil, ttl: nil, stale: nil, headers: nil, fields: nil, chunk_size: nil, &records)
      raise ArgumentError, "remember_list needs a block that gives the records" unless records

      load_list(name, { id:, ttl:, stale:, headers:, fields:, chunk_size: }, Waiting.owner, &records)
    end

    def list(name)
      Lists::List.open(self, name)&.then { |native| RecordList.new(native) }
    end

    # The name, size and time to live of each list.
    def lists
      Lists::List.index(self)
    end

    private

    def load_list(name, options, owner)
      creation = Lists::Creation.new(self, name, options, owner)
      Waiting.settle(creation)
      push_records(creation, yield, options[:id]) if creation.wants_records?
      RecordList.new(creation.finish)
    ensure
      creation&.release
    end

    def push_records(creation, records, id)
      number = 0
      records.each do |record|
        number += 1
        refuse_opaque(record, number) if id && !record.instance_of?(Hash)
        creation.push(record)
      rescue TypeError, ValueError => e
        raise e.class, "record #{number}: #{e.message}"
      end
    end

    def refuse_opaque(record, number)
      if record && !record.is_a?(Array)
        conversion = %i[attributes to_hash to_h].find do |name|
          record.respond_to?(name)
        end
      end
      return unless conversion

      raise ArgumentError,
            "record #{number} is a #{record.class}, which has no fields; give its #{conversion}"
    end
  end
end

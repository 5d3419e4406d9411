# frozen_string_literal: true

require "larder"
require "redis"
require "zlib"

# The commands by their named methods, against redis-rb with hiredis on a Unix socket.
class Structures
  def initialize(worker)
    @worker = worker
    socket = ENV.fetch("REDIS_SOCKET")
    @db = worker.peer? ? Redis.new(path: socket, driver: :hiredis) : Larder::Store.temporary.structures
  end

  def offer
    Files::COUNTS.each do |count|
      operations = Files.read("commands-#{count}").to_h do |name, expected, words, undo|
        [name, command(Integer(expected), words.split, undo)]
      end
      title = "Ruby structures: %s, #{count} members"
      @worker.offer(title, "redis-rb #{Redis::VERSION}", operations.merge(others)) { fill(count) }
    end
  end

  private

  def command(expected, words, undo)
    name, *arguments = words
    method = name.downcase.to_sym
    check_and_undo = proc do |reply|
      @db.call(*undo.split) unless undo == "-"
      digest(reply) == expected
    end
    op(proc { @db.public_send(method, *arguments) }, check_and_undo, proc { @db.call(*words) })
  end

  def others
    count = proc { @db.call("HINCRBY", "tally", "größe", 0) }
    queue = proc { |batch| [1, -1].each { |step| batch.hincrby("tally", "größe", step) } }
    {
      "call" => op(count, 0, count),
      "transaction" => op(proc { @db.transaction(&queue) }, [1, 0], proc { @db.multi(&queue) })
    }
  end

  def fill(count)
    Files.read("fill-#{count}").each { |words| @db.call(*words) } unless @filled_to == count
    @filled_to = count
  end

  # As Commands::digest() in PHP.
  def digest(reply)
    case reply
    when Array, Hash then reply.sum { |item| digest(item) }
    when "OK", true then digest(1)
    when false then digest(0)
    when Float then digest(reply.to_i)
    else Zlib.crc32(reply.to_s)
    end
  end
end

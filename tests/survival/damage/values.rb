# frozen_string_literal: true

# Reads a value again and again with some of its bytes changed in the store's file: DIRECTORY ROUNDS SEED.
require "larder"

store = Larder::Store.open("damage", directory: ARGV[0], size: "1M")
row = { id: 1, "name" => "Café", 12 => nil }
store.set("the start", [row, row.dup, :symbol, "\xFF".b, [[1, 2, 1.5], { -7 => true }], "the end"])
bytes = File.binread(store.path)
start = bytes.index("the start") + "the start".size
sound = bytes[start...bytes.index("the end")]

srand(Integer(ARGV[2]))
File.open(store.path, "r+b") do |file|
  accepted = Integer(ARGV[1]).times.count do
    damaged = sound.dup
    rand(1..3).times { damaged.setbyte(rand(sound.size), rand([27, 256].sample)) }
    file.pwrite(damaged, start)
    # Walking all of it shows whether the arrays and hashes were built soundly.
    store.get("the start")&.inspect
  rescue Larder::Error
    false
  end
  puts accepted
end

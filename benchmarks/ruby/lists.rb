# frozen_string_literal: true

require "larder"
require_relative "comparison"
require_relative "shapes"

RubyVM::YJIT.enable if defined?(RubyVM::YJIT.enable)

# Ids stand for records, which SQLite gives as arrays. Counts and facets are compared whole.
def essence(rows)
  rows.map do |row|
    if row.is_a?(Hash)
      row["id"]
    else
      row.then { row.size > 2 ? row.first : row }
    end
  end
end

# A side that takes each set of operands in turn. The last result of every run is checked.
def side(shape, expected)
  operands = Array.new(expected.size, &shape.operands)
  turn = 0
  lambda do |count|
    rows = nil
    count.times { rows = yield operands[turn = (turn + 1) % operands.size] }
    raise "#{shape.name} gave other rows than Larder" unless essence(rows) == expected[turn]
  end
end

# The quickest way that the sqlite3 gem has: a prepared statement, and rows as plain arrays.
def sqlite_side(shape, expected, statement)
  side(shape, expected) do |operands|
    statement.reset!
    statement.bind_params(operands)
    statement.to_a
  end
end

def compare(comparison, name, shape, list, (plain, indexed))
  expected = Array.new(10) { |number| essence(shape.larder.call(list, *shape.operands.call(number))) }
  larder = side(shape, expected) { |operands| shape.larder.call(list, *operands) }
  indexed.execute_batch2("BEGIN; #{shape.index}; ANALYZE")
  peers = [[plain, shape.sql, "no index", 10], [indexed, shape.indexed_sql || shape.sql, "best index", nil]]
  peers.each do |database, sql, label, target|
    database.prepare(sql) do |statement|
      peer_name = "SQLite #{database.get_first_value("SELECT sqlite_version()")}, #{label}"
      comparison.row(name, larder:, peer: sqlite_side(shape, expected, statement), peer_name:, target:)
    end
  end
  indexed.execute("ROLLBACK")
end

{ "5k" => 5000, "50k" => 50_000, "1M" => 1_000_000 }.each do |label, count|
  comparison = Comparison.new("Ruby lists, #{label} records", ARGV, rounds: 11)
  shapes = Shapes.all(count).to_h { |shape| ["#{shape.name}, #{label}", shape] }
  shapes.select! { |name, _| comparison.wanted?(name) }
  next if shapes.empty?

  list = Larder::Store.temporary(size: "1G").create_list("places", Places.each(count), id: "id")
  databases = Places.databases(count)
  shapes.each { |name, shape| compare(comparison, name, shape, list, databases) }
  list.drop
end

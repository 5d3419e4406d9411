# frozen_string_literal: true

require "sqlite3"

# The orders in SQLite, in memory, with an index on the id alone. Nested fields are JSON.
class Sqlite
  NESTED = %w[labels lines].freeze

  def initialize(orders)
    database = SQLite3::Database.new(":memory:")
    fields = orders.first.keys
    database.execute("CREATE TABLE orders (id INTEGER PRIMARY KEY, #{fields.drop(1).join(", ")})")
    @statements = Hash.new { |statements, sql| statements[sql] = database.prepare(sql) }
    insert = "INSERT INTO orders VALUES (#{Array.new(fields.size, "?").join(", ")})"
    database.transaction do
      orders.each { |order| run(insert, order.map { |field, value| NESTED.include?(field) ? value.to_json : value }) }
    end
  end

  # The answer in the form that Larder gives to that kind of query.
  def answer(kind, sql, *parameters)
    case kind
    when "rows" then run(sql, parameters).map { |row| record(@statements[sql].columns.zip(row).to_h) }
    when "first" then answer("rows", sql, *parameters).first
    when "facets" then run(sql)
    when "page" then page(*sql.split(";"))
    else run(sql).dig(0, 0)
    end
  end

  private

  def page(rows, count, facets) = [answer("rows", rows), answer("count", count), [run(facets)]]

  def run(sql, parameters = [])
    statement = @statements[sql]
    statement.reset!
    statement.bind_params(parameters)
    statement.to_a
  end

  def record(row)
    NESTED.each { |field| row[field] &&= JSON.parse(row[field]) }
    row
  end
end

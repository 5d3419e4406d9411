# frozen_string_literal: true

require "date"
require "json"
require "sqlite3"

# Records in random order. Titles are unique, and sort alike with and without case, so that every
# peer must give the very same rows.
module Places
  KINDS = %w[Trattoria Pizzeria Osteria Gelateria Ristorante Bar Locanda Enoteca].freeze
  OWNERS = %w[Mario Luigi Giulia Franco Chiara Paolo Sofia Enzo Teresa Bruno].freeze
  DAYS = Array.new(3651) { |number| (Date.new(2015) + number).iso8601 }.freeze
  COLUMNS = "id INTEGER, title TEXT, group_id INTEGER, rate INTEGER, city TEXT, open INTEGER, lat REAL, lng REAL, " \
            "opened TEXT, address TEXT"

  module_function

  def each(count)
    return enum_for(:each, count) unless block_given?

    random = Random.new(1)
    (1..count).to_a.shuffle(random:).each { |id| yield place(id, random) }
  end

  def place(id, random)
    { "id" => id, "title" => "#{KINDS.sample(random:)} #{OWNERS.sample(random:)} #{id}",
      "group_id" => random.rand(1..50), "rate" => random.rand(1..5), "city" => "Borgo #{random.rand(1..200)}",
      "open" => id.even?, "lat" => 41.5 + random.rand, "lng" => 12 + random.rand, "opened" => DAYS.sample(random:),
      "address" => { "zip" => 10_000 + random.rand(100), "number" => id % 300 } }
  end

  # Two databases in memory, each with the table `places`. Nested values are JSON.
  def databases(count)
    plain, copy = Array.new(2) { SQLite3::Database.new(":memory:") }
    plain.execute_batch("BEGIN; CREATE TABLE places (#{COLUMNS})")
    plain.prepare("INSERT INTO places VALUES (?#{", ?" * 9})") do |insert|
      each(count) do |place|
        insert.execute(place.merge("open" => place["open"] ? 1 : 0, "address" => place["address"].to_json).values)
      end
    end
    plain.execute("COMMIT")
    SQLite3::Backup.new(copy, "main", plain, "main").tap { |backup| backup.step(-1) }.finish
    [plain, copy]
  end
end

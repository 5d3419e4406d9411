# frozen_string_literal: true

require_relative "survival_helper"

# PHP, Ruby and C workers share one full store, and each is killed within milliseconds of its start.
#
# - No wrong value: an entry spells out its key and a number, from which the rest of it follows, and the
#   records of the list `batch` all have one number.
# - No lost data: each language counts up in its ledgers, one in each keyspace, and tells its parent of each
#   number once it is stored. The next worker must find that number or the one after.
# - No hang: three workers in four are killed only after they have stored a number.
# - No leak: when all is deleted, only the index is left.
class KillsTest < SurvivalTest
  PARENTS = {
    "php" => [*PHP, "#{__dir__}/kills/workers.php"],
    "ruby" => [*RUBY, "#{__dir__}/kills/workers.rb"],
    "c" => [ENV.fetch("C_WORKERS")]
  }.freeze

  def test_random_kills_harm_nothing
    kills = amount("KILLS", 600).fdiv(PARENTS.size).ceil
    store = Larder::Store.open("kills", directory: @directory, size: "8M")
    tables = store.stats[:used]
    prepare(store)

    acknowledged = run_parents(kills)

    puts "#{kills * PARENTS.size} kills, #{acknowledged.values.sum} numbers stored, " \
         "#{store.stats.slice(:hits, :writes, :evictions, :recoveries)}"
    assert_ledgers(store, acknowledged)
    assert_operator store.stats.values_at(:evictions, :recoveries).min, :>, 0
    assert_nothing_leaked(store, tables)
  end

  private

  def prepare(store)
    store.create_list("ledger", PARENTS.keys.map { |language| { "id" => language, "n" => 0 } }, id: "id")
    store.create_list("batch", [{ "n" => 0 }] * 50)
    100.times { |number| store.set("filler#{number}", "x" * 100_000) }
  end

  def run_parents(kills)
    deadline = ["timeout", (300 + (kills / 5)).to_s]
    run = ->(command) { Integer(output_of(*deadline, *command, @directory, kills.to_s, SEED)) }
    PARENTS.transform_values { |command| Thread.new(command, &run) }.transform_values(&:value)
  end

  def assert_ledgers(store, acknowledged)
    acknowledged.each { |language, number| assert_includes [0, 1], store.list("ledger").find(language)["n"] - number }
  end

  def assert_nothing_leaked(store, tables)
    assert_empty store.verify
    # Tags outlast `clear`, and go only when entries that are in use push them out.
    1000.times { |number| 2.times { store.set("filler#{number}", "x" * 100_000) } }
    store.clear
    %w[ledger batch].each { |name| store.list(name).drop }
    assert_empty store.verify
    assert_operator store.stats[:used], :<=, tables + store.stats[:index_bytes]
  end
end

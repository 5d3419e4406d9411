# frozen_string_literal: true

require "bigdecimal"
require "date"
require_relative "../test_helper"

class ListsTest < LarderTest
  PLACES = [
    { id: 1, title: "Da Mario", group_id: 45, rate: 5, address: { city: "Città" }, lat: 41.9, lng: 12.5 },
    { id: 2, title: "Bar Luigi", group_id: 45, rate: 4, address: { city: "Roma" }, lat: 41.91, lng: 12.5 },
    { id: 3, title: "MARIO's", group_id: 7, rate: 4.0, address: nil, lat: 45.0, lng: 9.0 }
  ].freeze

  def places
    @places ||= store.create_list("places", PLACES, id: :id, chunk_size: 2, ttl: 600, headers: { "etag" => "x" })
  end

  def test_random_records_come_back_identical
    values = RandomValues.new(random)
    records = Array.new(300) { values.next } + [Hash.new(0), { nil => 1 }, { time: Time.at(1.1).utc }]
    list = store.create_list("random", records, chunk_size: 64)

    assert_identical records, list.to_a
    assert_identical records, list.each.to_a
    assert_identical records[200], list.find(200)
  end

  def test_criteria
    assert_ids [1], places.where("title", "contains", "mario").where(:group_id, "=", "45").where(:rate, :>, 3)
    assert_ids [1], places.where("address.city", "CONTAINS", "CITTÀ")
    assert_ids [2], places.where([:title, "address.city"], :match, "luigi ro")
    assert_ids [2], places.where(group_id: [45, 46], rate: 4...5)
    assert_ids [3], places.where("address" => nil)
    assert_ids [1, 3], places.any_of({ rate: 5 }, ->(query) { query.where(:group_id, 7) })
    assert_ids [2, 1], places.near(:lat, :lng, 41.91, 12.5, 2000)
  end

  def test_order_and_limits
    assert_ids [3, 2], places.order(:id, :desc).limit(2)
    assert_ids [3, 2, 1], places.order(rate: :asc, title: :desc).limit(10)
    assert_ids [3], places.offset(2).limit(1)
    assert_equal [PLACES[1], PLACES.first(1), nil],
                 [places.where(rate: 4).first, places.limit(1).first(2), places.limit(0).first]
    assert_empty places.offset(3)
  end

  def test_a_query_is_immutable
    rated = places.where(rate: 4)
    rated.where(id: 2).limit(1)

    assert_ids [2, 3], rated
  end

  def test_counts_facets_and_aggregates
    query = places.where(group_id: 45).limit(1)

    assert_equal [2, { 7 => 1, 45 => 2 }], [query.count, query.facets(:group_id)]
    assert_equal [9, 4, 5, 4.5], [query.sum(:rate), query.min(:rate), query.max("rate"), query.avg(:rate)]
    assert_equal({ rows: [{ id: 1, "address.city" => "Città" }], total: 2, facets: { rate: { 4 => 1, 5 => 1 } } },
                 query.select(:id, "address.city").page(facets: [:rate]))
  end

  def test_it_is_enumerable
    assert_equal [6, 1], [places.sum { |place| place[:id] }, places.count { |place| place[:rate] > 4 }]
    assert_equal [PLACES[2], [PLACES[2]]], [places.find { |row| row[:id] > 2 }, places.select { |row| row[:id] > 2 }]
    assert_equal [PLACES.drop(2), [1]], [places.drop(2), places.lazy.map { |place| place[:id] }.first(1)]
  end

  def test_edits
    assert_equal [4, true, true, false],
                 [places.push({ id: 4 }), places.update("2", rate: 1), places.remove(1), places.has?(1)]
    assert_identical [PLACES[1].merge(rate: 1), PLACES[2], { id: 4 }], store.list("places").to_a
    assert_in_delta 600, places.ttl, 100
    assert_equal [{ "etag" => "x" }, 3, ["places"]], [places.headers, places.size, store.lists.map do |info|
                                                                                     info[:name]
                                                                                   end]
    assert places.drop
    assert_nil store.list("places")
    assert_raises(Larder::NotFoundError) { places.to_a }
  end

  def test_decimals_times_and_symbols_are_queried_as_what_they_hold
    records = (1..3).map do |n|
      { price: BigDecimal("#{n + 8}.99"), at: Time.utc(2024, 1, n, 12), day: Date.new(2024, 2, n), state: :"s#{n}",
        id: n }
    end
    list = store.create_list("typed", records, id: :id)

    assert_identical records, list.to_a
    assert_ids [3, 2], list.where(:price, ">", 10).order(:price, :desc)
    assert_ids [2], list.where(price: BigDecimal("10.99"), state: "s2", day: Date.new(2024, 2, 2))
    assert_ids [1, 2], list.where(at: ..Time.new(2024, 1, 2, 14, 0, 0, "+02:00"))
    assert_ids [3], list.where(:day, :gt_date, "02/02/2024", date_format: "d/m/Y")
  end

  def test_long_integers_are_exact_and_nan_is_null
    serial = 89_390_100_001_234_567_890
    list = store.create_list("sims", [{ id: serial + 1, cost: BigDecimal("NaN") }, { id: serial, cost: 1 }], id: :id)

    assert_equal [false, serial + 1], [list.remove(serial + 2), list.find(serial + 1)[:id]]
    assert_ids [serial, serial + 1], list.order(:id)
    assert_ids [serial + 1], list.where(cost: nil)
  end

  def test_an_update_never_drops_fields
    list = store.create_list("mixed", [{ a: 1, b: 2 }, Hash.new(0).merge(a: 1, b: 2)])
    list.update(0, Class.new(Hash)[a: 5])

    assert_raises(ArgumentError) { list.update(1, { a: 5 }) }
    assert_equal [{ a: 5, b: 2 }, { a: 1, b: 2 }], list.to_a
  end

  def test_a_bad_record_is_named_and_the_old_list_stays
    places
    cycle = {}
    cycle[:id] = cycle
    [{ id: 1 }, { title: "no id" }, { id: 2, callback: -> {} }, RandomValues::Point.new, cycle].each do |bad|
      error = assert_raises(ArgumentError, TypeError, Larder::ValueError) do
        store.create_list("places", [{ id: 1 }, bad], id: :id)
      end

      assert_match(/\Arecord 2/, error.message)
    end
    assert_raises(Larder::FullError) { store.create_list("places", Array.new(20) { random.bytes(1 << 20) }) }
    assert_equal PLACES, places.to_a
  end

  def test_an_id_inside_a_marshaled_hash_is_not_called_missing
    [{ id: 9, nil => nil }, Hash.new(0).merge(id: 9)].each do |record|
      assert_match(/stored whole/, assert_raises(ArgumentError) { store.create_list("l", [record], id: :id) }.message)
    end
  end

  def test_bad_queries_raise
    assert_raises(ArgumentError) { places.where(:id, "resembles", 1) }
    assert_raises(ArgumentError) { places.where(:id) }
    assert_raises(ArgumentError) { places.order(:id, :up) }
    assert_raises(ArgumentError) { places.limit(-1) }
    assert_raises(TypeError) { places.any_of(->(_) {}) }
    assert_match(/title/, assert_raises(ArgumentError) do
                            store.create_list("x", PLACES, fields: [:title]).order(:titel).to_a
                          end.message)
  end

  def test_iterating_decodes_a_chunk_at_a_time_from_one_version
    reused = {}
    list = store.create_list("long", Enumerator.new { |out| 20_000.times { |id| out << reused.update(id:) } })
    before = GC.stat(:total_allocated_objects)
    ids = list.each

    assert_equal({ id: 0 }, ids.next)
    assert_operator GC.stat(:total_allocated_objects) - before, :<, 2000
    assert_equal((0...20_000).sum, list.sum do |record|
                                     (store.create_list("long", []) if record[:id].zero?).then do
                                       record[:id]
                                     end
                                   end)
  end

  def test_two_processes_push
    list = store.create_list("pushed", [])
    race(2) { |number| 500.times { list << { number: } } }

    assert_equal({ 0 => 500, 1 => 500 }, list.facets(:number))
  end

  def test_one_process_loads_while_the_others_query_the_old_list
    store.remember_list("k", ttl: 0.02, stale: 600) { ["old"] }
    wait_until("it expires") { store.list("k").nil? }
    firsts = race(8) do
      list = store.remember_list("k", ttl: 600, stale: 600) do
        wait_until("all are served") do
          store.get("served") == 7
        end && ["new"]
      end
      list.first.tap { store.increment("served") }
    end

    assert_equal({ "old" => 7, "new" => 1 }, firsts.tally)
  end

  def test_waiting_for_a_load_can_be_interrupted_and_a_failed_load_frees_the_list
    loader = Thread.new { store.remember_list("k") { store.set("loading", true) && sleep } }
    wait_until("it loads") { store.get("loading") }

    assert_raises(Timeout::Error) { Timeout.timeout(0.05) { store.remember_list("k") { flunk } } }
    loader.kill.join

    assert_equal [1], Timeout.timeout(20) { store.remember_list("k") { [1] }.to_a }
  end

  def test_collector_stress
    records = PLACES.map { |place| place.merge(at: Time.utc(2024)) }
    work = lambda {
      store.create_list("k", records).where(rate: 4).order(:title).each.to_a
    }

    assert_identical work.call, child { (GC.stress = 1) && work.call.tap { GC.stress = false } }.result
  end

  def setup
    store
  end

  private

  def assert_ids(ids, query)
    assert_equal(ids, query.to_a.map { |record| record[:id] })
  end
end

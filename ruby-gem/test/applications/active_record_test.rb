# frozen_string_literal: true

require "logger"
require "active_record"
require "active_support/time"
require_relative "../test_helper"

class ActiveRecordTest < LarderTest
  def test_attributes_load_and_query_as_they_are
    outcome = child do
      products = create_products.map(&:attributes)
      list = store.create_list("products", products, id: "id")

      assert_equal [products, products.inspect], [list.to_a, list.to_a.inspect]
      assert_match(/give its attributes/, assert_raises(ArgumentError) do
                                            store.create_list("x", @model.all, id: "id")
                                          end.message)
      [
        list.where("price", ">", "9.99").order("price", :desc), list.where("sold_at" => 36.hours.ago..),
        list.where("sold_on", "lt_date", Date.current - 1), list.where("details.size" => 2)
      ].map { |query| query.map { |product| product["id"] } }
    end

    assert_equal [[3, 2], [1], [2, 3], [2]], outcome.result
  end

  def setup
    store
  end

  private

  def create_products
    Time.zone = "Rome"
    ActiveRecord::Base.time_zone_aware_attributes = true
    ActiveRecord::Base.establish_connection(adapter: "sqlite3", database: ":memory:")
    ActiveRecord::Base.connection.create_table(:products) do |table|
      table.decimal :price, precision: 8, scale: 2
      table.datetime :sold_at, precision: 6
      table.date :sold_on
      table.json :details
    end
    @model = Object.const_set(:Product, Class.new(ActiveRecord::Base))
    (1..3).each do |n|
      @model.create!(price: "#{n + 8}.99", sold_at: n.days.ago, sold_on: Date.current - n, details: { size: n })
    end
    @model.order(:id)
  end
end

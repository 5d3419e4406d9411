# frozen_string_literal: true

require "logger"
require "active_record"

ActiveRecord::Base.establish_connection(adapter: "sqlite3", database: ":memory:")
ActiveRecord::Base.connection.create_table(:products)
ActiveRecord::Base.connection.create_table(:places) do |table|
  table.string :title
  table.integer :group_id, :rate
end

class Place < ActiveRecord::Base; end
class Product < ActiveRecord::Base; end

Place.create!(title: "Da Mario", group_id: 45, rate: 5)
Product.create!

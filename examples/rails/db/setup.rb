# frozen_string_literal: true

# Creates the database afresh: ruby db/setup.rb
require_relative "../config/environment"

ActiveRecord::Schema.define do
  create_table :categories, force: true do |table|
    table.string :name
    table.timestamps precision: 6
  end

  create_table :products, force: true do |table|
    table.references :category
    table.string :name
    table.integer :price
    table.timestamps precision: 6
  end
end

{ "Fruit" => %w[Apples Pears Plums], "Grain" => %w[Oats Rice] }.each do |name, products|
  category = Category.create!(name:)
  products.each { |product| category.products.create!(name: product, price: product.size) }
end

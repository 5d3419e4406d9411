# frozen_string_literal: true

# Usage: ruby gem.rb STORE DIRECTORY
require "larder"

store = Larder::Store.open(ARGV[0], directory: ARGV[1], size: "16M")
people = store.remember_list("people") { [{ "name" => "Mario", "age" => 40 }, { "name" => "Ann", "age" => 9 }] }

puts "run #{store.increment("runs")}: #{people.where("age", ">", 18).to_a.first["name"]}"

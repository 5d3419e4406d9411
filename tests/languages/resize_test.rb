# frozen_string_literal: true

require "minitest/autorun"
require "tmpdir"
require_relative "faces"

# Processes that had the store open before `larder resize` can use all of the new size.
class ResizeTest < Minitest::Test
  def setup
    @directory = Dir.mktmpdir(nil, ENV.fetch("STORES"))
    @store = Larder::Store.open(Faces::STORE, directory: @directory, size: "1M")
    @store.create_list("kept", [1, 2, 3])
  end

  def test_ruby
    Faces::Command.new(@directory).larder("resize", "16M")
    @store.set("large", Array.new(2000) { |number| number.to_s * 400 })

    assert_equal [2000, 3], [@store.get("large").size, @store.list("kept").count]
  end

  def test_php
    printed = Faces::Apcu.new(@directory).php(<<~PHP)
      set('small', 1);
      exec(getenv('LARDER') . ' resize 16M --store #{Faces::STORE} --directory #{@directory}');
      set('large', array_map(fn ($number) => str_repeat($number, 400), range(1, 2000)));
      echo count(get('large')[0]), ' ', count(Larder\\Store::default()->list('kept'));
    PHP

    assert_equal "2000 3", printed
  end
end

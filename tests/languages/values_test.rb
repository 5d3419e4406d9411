# frozen_string_literal: true

require "minitest/autorun"
require "tmpdir"
require_relative "faces"

# What one language writes, every other reads.
class ValuesTest < Minitest::Test
  PORTABLE = {
    "null" => nil, "true" => true, "false" => false,
    "zero" => 0, "negative" => -129, "largest" => (2**63) - 1, "smallest" => -2**63,
    "whole float" => 1.0, "negative zero" => -0.0, "long float" => 0.1 + 0.2, "tiny float" => 5e-324,
    "huge float" => 1e300, "infinity" => -Float::INFINITY, "not a number" => Float::NAN,
    "empty string" => "", "digits" => "007", "number as text" => "42", "unicode" => "Città 東京 🍅",
    "controls" => "\0\e\r\n\"\\", "binary" => "\xFF\0\xFE".b, "long string" => "é" * 100_000,
    "marshalled text" => Marshal.dump("\xFF".b), "serialized text" => "a:1:{i:0;b:1;}",
    "empty list" => [], "empty map" => {}, "list" => [1, 1.0, "1", nil, true, [[]]],
    "binary in a list" => ["\xFF".b], "ordered map" => { "z" => 1, "a" => { "é" => 2 }, "" => 3 },
    "integer keys" => { 5 => "a", -1 => "b" }, "digit keys" => { "7" => "a", "07" => "b" },
    "symbols" => { status: [:open] },
    "rows" => Array.new(300) { |id| { "id" => id, "title" => "Row #{id}", "open" => id.even? } },
    "wide map" => (1..300).to_h { |number| ["key #{number}", number] },
    "deep" => 200.times.reduce(1) { |inner, _| [inner] }
  }.freeze

  def setup
    @directory = Dir.mktmpdir(nil, ENV.fetch("STORES"))
    Larder::Store.open(Faces::STORE, directory: @directory, size: "16M")
    @faces = Faces.all(@directory)
    @apcu, @php, @ruby, @rails, @c, @command = @faces
  end

  Faces.all(nil).each_with_index do |face, index|
    define_method("test_every_face_reads_what_#{face.name}_writes") do
      writer = @faces[index]
      written = PORTABLE.select { |_, value| writer.holds?(value) }.transform_values { |value| writer.own(value) }
      writer.write(written)

      @faces.each do |reader|
        readable = written.select { |_, value| reader.holds?(value) }

        assert_operator readable.size, :>=, PORTABLE.size - 3
        assert_empty reader.misread(readable), reader.name
      end
    end
  end

  def test_every_face_notices_a_wrong_value
    @ruby.write("float" => 1.0, "order" => { "a" => 1, "b" => 2 }, "null" => nil)
    wrong = { "float" => [1], "order" => { "b" => 2, "a" => 1 }, "null" => Faces::MISS, "absent" => nil }

    @faces.each { |reader| assert_equal wrong.keys, reader.misread(wrong), reader.name }
  end

  def test_one_language_s_own_values_are_misses_in_the_others
    @apcu.php('set("php", new DateTime()); set("nested php", [1, new ArrayObject()]);')
    @rails.write("ruby" => 1..2, "nested ruby" => [1, Time.at(0)])

    [@ruby, @rails, @c, @command].each do |reader|
      assert_empty reader.misread("php" => Faces::MISS, "nested php" => Faces::MISS), reader.name
    end
    [@apcu, @php, @c, @command].each do |reader|
      assert_empty reader.misread("ruby" => Faces::MISS, "nested ruby" => Faces::MISS), reader.name
    end
  end

  def test_a_counter_and_its_deletion_are_shared
    @command.write("visits" => "10")
    [@c, @apcu, @php, @ruby, @rails].each { |face| face.increment("visits") }

    @faces.each { |reader| assert_empty reader.misread("visits" => 15), reader.name }
    @command.larder("delete", "visits")

    @faces.each { |reader| assert_empty reader.misread("visits" => Faces::MISS), reader.name }
  end
end

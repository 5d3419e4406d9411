# frozen_string_literal: true

require "bigdecimal"
require "json"
require "minitest/autorun"
require "tmpdir"
require_relative "faces"

# A list made in one language answers the same query alike in the others.
class ListsTest < Minitest::Test
  QUERY = '{"where": [["rate", ">", 3]], "orderBy": ["zip"]}'
  ANSWER = '[{"id":3,"zip":"007","rate":4.0},{"id":1,"zip":"123","rate":5}]'

  def setup
    directory = Dir.mktmpdir(nil, ENV.fetch("STORES"))
    @ruby = Larder::Store.open(Faces::STORE, directory:, size: "16M")
    _, @php, _, _, @c, @command = Faces.all(directory)
  end

  def test_a_list_imported_from_csv
    @command.larder("list", "import", "places", "-", "--id", "id", input: "id;zip;rate\n1;123;5\n2;456;1\n3;007;4,0\n")

    assert_all_answer
  end

  def test_a_list_of_php_arrays_and_objects
    @php.php(<<~'PHP')
      Larder\Store::default()->createList('places', [
          ['id' => 1, 'zip' => '123', 'rate' => 5],
          ['id' => 2, 'zip' => '456', 'rate' => 1],
          (object) ['id' => 3, 'zip' => '007', 'rate' => 4.0],
      ], id: 'id');
    PHP

    assert_all_answer
  end

  def test_a_list_of_ruby_hashes
    records = [{ id: 1, zip: "123", rate: 5 }, { id: 2, zip: "456", rate: 1 }, { id: 3, zip: "007", rate: 4.0 }]
    @ruby.create_list("places", records, id: "id")

    assert_all_answer
  end

  def test_rubys_decimals_are_plain_digits_elsewhere
    @ruby.create_list("prices", %w[19.99 1200 -0.05 1e900].map { |text| BigDecimal(text) })

    assert_equal '["19.99","1200","-0.05","0.1e901"]', @c.query("prices", "{}")
  end

  private

  def assert_all_answer
    assert_equal ANSWER, JSON.generate(@ruby.list("places").where("rate", ">", 3).order("zip").to_a)
    assert_equal ANSWER, @c.query("places", QUERY)
    assert_equal ANSWER, @command.query("places", QUERY)
    assert_equal ANSWER, @php.php(<<~'PHP')
      $query = Larder\Store::default()->list('places')->query()->addCriteria('rate', 3, '>')->orderBy('zip');
      echo json_encode($query->getResults(), JSON_PRESERVE_ZERO_FRACTION);
    PHP
  end
end

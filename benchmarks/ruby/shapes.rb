# frozen_string_literal: true

require_relative "places"

# One kind of query, for Larder and in SQL. Its operands vary with a number from 0 to 9.
Shape = Struct.new(:name, :larder, :sql, :operands, :index, :indexed_sql)

# The queries that are timed.
module Shapes
  PAGE = "ORDER BY title LIMIT 30"
  OWNERS = Places::OWNERS
  METRES = "12742018 * asin(sqrt(pow(sin(radians(lat - ?1) / 2), 2) + " \
           "cos(radians(lat)) * cos(radians(?1)) * pow(sin(radians(lng - ?2) / 2), 2)))"
  FILL = "INSERT INTO words (rowid, text) SELECT rowid,"

  module_function

  def all(count) = [search, *filters, *sorts(count), *texts, facets, near]

  def index(columns) = "CREATE INDEX best ON places (#{columns})"

  # A first page by title. The block turns the operands into criteria.
  def paged(name, condition, columns, operands)
    Shape.new(name, ->(list, *given) { yield(list, *given).order("title").limit(30).to_a },
              "SELECT * FROM places WHERE #{condition} #{PAGE}", operands, index(columns))
  end

  def search
    paged("search", "title LIKE '%' || ? || '%' AND group_id = ? AND rate > 3", "group_id, title, rate",
          ->(n) { [OWNERS[n], (5 * n) + 1] }) do |list, owner, group|
      list.where("title", "contains", owner).where("group_id", "=", group).where("rate", ">", 3)
    end
  end

  def filters
    zip = "json_extract(address, '$.zip')"
    cities = ->(n) { (n + 1).step(200, 40).map { |city| "Borgo #{city}" } }
    [
      paged("unselective filter", "group_id > ?", "title, group_id", ->(n) { [n] }) do |list, least|
        list.where("group_id", ">", least)
      end,
      paged("nested field", "#{zip} = ?", "#{zip}, title", ->(n) { [10_000 + n] }) do |list, code|
        list.where("address.zip", code)
      end,
      paged("IN", "city IN (?, ?, ?, ?, ?)", "city, title", cities) { |list, *names| list.where("city", "in", names) },
      dates
    ]
  end

  def dates
    query = lambda do |list, from, to|
      list.where("opened", "gte_date", from).where("opened", "lt_date",
                                                   to).order("opened").order("title").limit(30).to_a
    end
    Shape.new("dates", query, "SELECT * FROM places WHERE opened >= ? AND opened < ? ORDER BY opened, title LIMIT 30",
              ->(n) { Places::DAYS.values_at(300 * n, (300 * n) + 30) }, index("opened, title"))
  end

  def sorts(count)
    by_title = ->(list, offset) { list.order("title").offset(offset).limit(30).to_a }
    by_two = ->(list, offset) { list.order("rate", :desc).order("id").offset(offset).limit(30).to_a }
    [
      Shape.new("sort only", by_title, "SELECT * FROM places #{PAGE} OFFSET ?", ->(n) { [n] }, index("title")),
      Shape.new("deep page", by_title, "SELECT * FROM places #{PAGE} OFFSET ?", lambda { |n|
                                                                                  [(count / 2) + n]
                                                                                }, index("title")),
      Shape.new("sort by two keys", by_two, "SELECT * FROM places ORDER BY rate DESC, id LIMIT 30 OFFSET ?",
                ->(n) { [n] }, index("rate DESC, id"))
    ]
  end

  def texts
    words = "' ' || title || ' ' || city || ' '"
    [
      Shape.new("text only, counted", ->(list, text) { [[list.where("title", "contains", text).count]] },
                "SELECT count(*) FROM places WHERE title LIKE '%' || ? || '%'", ->(n) { ["ria #{OWNERS[n]}"] },
                "CREATE VIRTUAL TABLE words USING fts5(text, tokenize = trigram); #{FILL} title FROM places",
                %(SELECT count(*) FROM words WHERE words MATCH '"' || ? || '"')),
      Shape.new("MATCH", lambda { |list, owner|
                           list.where(%w[title city], "match", "#{owner} pizz").order("title").first(30)
                         },
                "SELECT * FROM places WHERE #{words} LIKE '% ' || ? || ' %' AND #{words} LIKE '% pizz%' #{PAGE}",
                ->(n) { [OWNERS[n]] },
                "CREATE VIRTUAL TABLE words USING fts5(text, prefix = 4); #{FILL} title || ' ' || city FROM places",
                "SELECT * FROM places WHERE rowid IN (SELECT rowid FROM words WHERE words MATCH ? || ' pizz*') #{PAGE}")
    ]
  end

  def facets
    Shape.new("facets", ->(list, rate) { list.where("rate", ">", rate).facets("group_id").to_a },
              "SELECT group_id, count(*) FROM places WHERE rate > ? GROUP BY group_id ORDER BY group_id",
              ->(n) { [n % 5] }, index("group_id, rate"))
  end

  # SQLite is given a bounding box too, as anyone would who had no index for distances.
  def near
    Shape.new("near", ->(list, lat, lng) { list.near("lat", "lng", lat, lng, 3000).limit(30).to_a },
              "SELECT *, #{METRES} AS metres FROM places WHERE lat BETWEEN ?1 - 0.027 AND ?1 + 0.027 AND " \
              "lng BETWEEN ?2 - 0.037 AND ?2 + 0.037 AND metres <= 3000 ORDER BY metres LIMIT 30",
              ->(n) { [41.75 + (n / 16.0), 12.5] }, index("lat, lng"))
  end
end

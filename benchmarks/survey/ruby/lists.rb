# frozen_string_literal: true

require "larder"
require_relative "sqlite"

# A list of orders, against SQLite. Each size is loaded once, so its edits come after its queries.
class Lists
  def initialize(worker)
    @worker = worker
    @store = Larder::Store.temporary(size: "512M")
  end

  def offer
    Files::COUNTS.each do |count|
      queries = Files.read("queries-#{count}").to_h do |name, kind, field, json, sql, answer|
        parts = JSON.parse(json)
        ours = proc { run(build(@list, parts), kind, field) }
        [name, op(ours, JSON.parse(answer), proc { @sqlite.answer(kind, sql) })]
      end
      operations = queries.merge(records(count), whole_list(count), edits, copies(count))
      @worker.offer("Ruby lists: %s, #{count} orders", "SQLite, no index but the id", operations) { load(count) }
    end
  end

  private

  def id(turn) = (turn * 7919 % @orders.size) + 1
  def create(name) = @store.create_list(name, @orders, id: "id")

  def load(count)
    return if @orders&.size == count

    @orders = Files.lines("orders-#{count}").map { |json| JSON.parse(json) }
    @worker.peer? ? @sqlite = Sqlite.new(@orders) : @list = create("orders")
  end

  def records(count)
    select = proc { |turn| @sqlite.answer("first", "SELECT * FROM orders WHERE id = ?", id(turn)) }
    {
      "find" => op(proc { |turn| @list.find(id(turn)) }, proc { |order, turn| order == @orders[id(turn) - 1] }, select),
      "has?" => op(proc { |turn| @list.has?(id(turn)) }, true),
      "list and size" => op(proc { @store.list("orders").size }, count)
    }
  end

  def whole_list(count)
    {
      "to_a" => op(proc { @list.to_a }, proc { |rows| rows == @orders },
                   proc { @sqlite.answer("rows", "SELECT * FROM orders") }),
      "each" => op(proc { @list.each.count }, count),
      "remember_list, hit" => op(proc { @store.remember_list("orders") { [] }.size }, count),
      "lists" => op(proc { @store.lists.empty? }, false),
      "headers" => op(proc { @list.headers }, {}),
      "ttl" => op(proc { @list.ttl }, nil)
    }
  end

  def edits
    push = proc { @list.push(@orders.first.merge("id" => 0)) }
    {
      "update" => op(proc { |turn| @list.update(id(turn), { "total" => turn }) }, true),
      "push" => op(push, proc { |id| @list.remove(id) }),
      "remove" => op(proc { @list.remove(0) }, true, before: push),
      "expire" => op(proc { @list.expire(3600) }, true)
    }
  end

  def copies(count)
    {
      "create_list" => op(proc { create("copy").size }, count),
      "drop" => op(proc { @store.list("copy").drop }, true, before: proc { create("copy") })
    }
  end

  # +parts+ is a query in its JSON form.
  def build(list, parts)
    parts.reduce(list) do |query, (part, value)|
      case part
      when "where" then value.reduce(query) { |narrowed, criterion| narrow(narrowed, criterion) }
      when "near" then query.near(*value.values)
      when "orderBy" then query.order(*value.first)
      else query.public_send(part, *value)
      end
    end
  end

  def narrow(query, criterion)
    return query.where(*criterion) if criterion.is_a?(Array)

    query.any_of(*criterion["anyOf"].map { |criteria| ->(empty) { build(empty, { "where" => criteria }) } })
  end

  def run(query, kind, field)
    case kind
    when "rows" then query.to_a
    when "first", "count" then query.public_send(kind)
    when "facets" then query.facets(field).to_a
    when "page" then query.page(facets: [field]).then { [_1[:rows], _1[:total], _1[:facets].values.map(&:to_a)] }
    else query.public_send(kind, field)
    end
  end
end

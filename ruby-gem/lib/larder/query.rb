# frozen_string_literal: true

module Larder
  # An immutable query: it filters, then sorts, then limits. Each run sees one version of the list.
  #
  #   list.where("title", "contains", "Mario").where(group_id: 45).order("title").limit(30).to_a
  #
  # A field is a name, or a path such as "address.city". Given a block in place of fields, +select+,
  # +count+, +sum+, +min+ and +max+ are Enumerable's.
  class Query
    include Enumerable

    NONE = Object.new.freeze
    EVERYTHING = Lists::Plan.new
    private_constant :NONE, :EVERYTHING

    # Queries come from a RecordList. +symbols+ renames the fields that were selected as symbols.
    def initialize(list, plan = EVERYTHING, limit = nil, symbols = nil)
      @list = list
      @plan = plan
      @limit = limit
      @symbols = symbols
    end

    # Takes a field, an operator and an operand; a field and what it must equal; or a hash of those,
    # where an array means any of its values and a range means within it.
    def where(field = NONE, operator = NONE, operand = NONE, date_format: nil, **equal)
      return with(criterion(field, operator, operand, date_format)) unless NONE == operand
      return with(equality(@plan, field, operator)) unless NONE == operator
      raise ArgumentError, "where(#{field.inspect}) needs a value" unless NONE == field || field.is_a?(Hash)

      with((NONE == field ? equal : field).reduce(@plan) { |plan, (name, value)| equality(plan, name, value) })
    end

    # Each alternative is a hash for +where+, or a lambda that adds criteria to the query it is given.
    def any_of(*alternatives)
      plans = alternatives.map do |alternative|
        query = alternative.is_a?(Hash) ? Query.new(@list).where(alternative) : alternative.call(Query.new(@list))
        query.is_a?(Query) ? query.plan : raise(TypeError, "an alternative must return a query, not #{query.class}")
      end
      with(@plan.any_of(plans))
    end

    # Keeps the records within +metres+, nearest first after any +order+.
    def near(lat_field, lng_field, lat, lng, metres)
      with(@plan.near([lat_field, lng_field], [lat, lng], metres))
    end

    # Adds keys to sort by: order("title"), order("rate", :desc) or order(rate: :desc, title: :asc).
    def order(field, direction = "asc")
      return with(@plan.order(field, direction)) unless field.is_a?(Hash)

      with(field.reduce(@plan) { |plan, (name, way)| plan.order(name, way) })
    end

    def limit(length)
      Query.new(@list, @plan.limit(natural(length)), length, @symbols)
    end

    def offset(count)
      with(@plan.offset(natural(count)))
    end

    # Makes each result a hash of only these fields, under the keys given.
    def select(*fields)
      return super() if fields.empty?

      Query.new(@list, @plan.select(fields), @limit, fields.grep(Symbol).to_h { |field| [field.name, field] })
    end

    # Decodes one chunk's worth of rows at a time.
    def each(&)
      return enum_for(:each) unless block_given?

      cursor = @list.cursor(@plan)
      while (rows = cursor.next)
        renamed(rows).each(&)
      end
      self
    ensure
      cursor&.close
    end

    def to_a
      renamed(@list.rows(@plan))
    end

    def first(count = nil)
      count ? limit([natural(count), *@limit].min).to_a : first(1).first
    end

    def empty?
      first(1).empty?
    end

    # The number of matches, whatever the limit and offset.
    def count(*item)
      block_given? || !item.empty? ? super : @list.count(@plan)
    end

    # How many matches have each value of the field, ignoring the criteria on that field.
    def facets(field)
      @list.facets(@plan, field).to_h
    end

    # The rows, the count and the facets, all from one version of the list.
    def page(facets: [])
      rows, total, counts = @list.page(@plan, facets)
      { rows: renamed(rows), total:, facets: facets.zip(counts.map(&:to_h)).to_h }
    end

    %i[sum min max].each do |kind|
      define_method(kind) do |*arguments, &block|
        is_field = !block && (arguments in [String | Symbol])
        is_field ? @list.aggregate(@plan, kind, arguments.first) : super(*arguments, &block)
      end
    end

    def avg(field)
      @list.aggregate(@plan, :avg, field)
    end

    def inspect
      "#<#{self.class} on #{@list.name.inspect}>"
    end

    protected

    attr_reader :plan

    private

    def with(plan)
      Query.new(@list, plan, @limit, @symbols)
    end

    def criterion(field, operator, operand, date_format)
      return @plan.filter(field, operator, listed(operand), date_format) unless field.is_a?(Array)
      raise ArgumentError, "only MATCH takes several fields, not #{operator}" unless operator.to_s.casecmp?("match")

      @plan.matching(field, operand)
    end

    def listed(operand)
      defined?(::Set) && operand.is_a?(::Set) ? operand.to_a : operand
    end

    def equality(plan, field, value)
      return plan.filter(field, listed(value).is_a?(Array) ? "IN" : "=", listed(value), nil) unless value.is_a?(Range)

      bounds = { ">=" => value.begin, (value.exclude_end? ? "<" : "<=") => value.end }.compact
      bounds.reduce(plan) { |bounded, (operator, bound)| bounded.filter(field, operator, bound, nil) }
    end

    def natural(count)
      return count if count.is_a?(Integer) && count >= 0

      raise ArgumentError, "expected a whole number of rows, not #{count.inspect}"
    end

    def renamed(rows)
      @symbols&.any? ? rows.each { |row| row.transform_keys!(@symbols) } : rows
    end
  end
end

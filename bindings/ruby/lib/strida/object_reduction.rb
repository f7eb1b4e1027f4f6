# frozen_string_literal: true

require_relative "reduction"

module Strida
  # The reductions of an RObject, which call the elements' own methods.
  # @api private
  class ObjectReduction < Reduction
    def total(name, **) = reduce { name == :sum ? sum_of(numbers(_1)) : numbers(_1).reduce(1, :*) }

    def mean = reduce { mean_of(numbers(_1)) }

    def var = reduce { variance_of(numbers(_1)) }

    def stddev = reduce { Math.sqrt(variance_of(numbers(_1))) }

    def rms = reduce { |row| Math.sqrt(mean_of(numbers(row).map { _1.abs**2 })) }

    def extreme(name) = reduce { _1[place_of(name, _1)] }

    def ptp = reduce { _1[place_of(:max, _1)] - _1[place_of(:min, _1)] }

    def scan(name)
      totals = Array.new(@array.size)
      row_positions.zip(object_rows) do |positions, row|
        positions.zip(running(row, name == :cumsum ? :+ : :*)) { |position, total| totals[position] = total }
      end
      @type.from_values(totals, @shape)
    end

    private

    def row_positions
      @row_positions ||= rows(Positions.offsets(@shape, Positions.strides(@shape), "cpu")).values([-1, row_length])
    end

    def object_rows
      objects = @array.flat_values
      row_positions.map { |positions| positions.map { objects[_1] } }
    end

    def reduce(&) = @type.from_values(object_rows.map(&), result_shape).extract

    def numbers(row) = @nan ? row.reject { ObjectType.nan?(_1) } : row

    def sum_of(values) = values.reduce(:+) || 0

    def mean_of(values) = sum_of(values) / values.size.to_f

    def variance_of(values)
      mean = mean_of(values)
      sum_of(values.map { (_1 - mean).abs**2 }) / (values.size - 1.0)
    end

    def running(row, operator)
      total = row.first
      [total] + row.drop(1).map do |value|
        total = numbers([total, value]).reduce(operator) || value
      end
    end

    def place_of(name, row)
      missing, present = row.each_index.partition { ObjectType.nan?(row[_1]) }
      return missing.first if present.empty? || (@nan && missing.any?)

      name == :max ? present.max_by { row[_1] } : present.min_by { row[_1] }
    end

    def search(name)
      Native.from_list(object_rows.map { place_of(name, _1) }, kept_shape, :int64, @type.namespace.device)
    end
  end
end

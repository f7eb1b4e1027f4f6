# frozen_string_literal: true

require_relative "test_helper"

# Reductions, scans and sorting.
class ReductionsTest < Test::Unit::TestCase
  include Strida::BothNamespaces

  NAN = Float::NAN
  SHAPE = [3, 4, 5].freeze
  VALUES = (1..60).map { _1 * 37 % 61 }.freeze

  # For each result, the flat positions of the elements that are reduced to it.
  def groups(axes)
    points = (0...3).to_a.product((0...4).to_a, (0...5).to_a)
    (0...60).group_by { |position| points[position].values_at(*([0, 1, 2] - axes)) }.values
  end

  test "reductions over any axes agree with Ruby's" do
    rules = {
      sum: ->(group) { VALUES.values_at(*group).sum },
      ptp: ->(group) { -VALUES.values_at(*group).minmax.reduce(:-) },
      max_index: ->(group) { group.max_by { VALUES[_1] } },
      argmin: ->(group) { group.index(group.min_by { VALUES[_1] }) }
    }
    types = [xm::Int16, xm::DFloat, xm::RObject]
    types.product([[0], [2], [0, 2], [0, 1, 2]], rules.to_a) do |type, axes, (name, rule)|
      result = type.cast(VALUES).reshape(*SHAPE).public_send(name, axis: axes, keepdims: true)
      assert_equal SHAPE.each_index.map { axes.include?(_1) ? 1 : SHAPE[_1] }, result.shape
      assert_equal groups(axes).map(&rule), result.flatten.to_a, [type, name, axes].inspect
    end
  end

  test "sorts and scans keep the shape" do
    array = xm::Int32.cast(VALUES).reshape(*SHAPE)
    [[1], [0, 2], [0, 1, 2]].each do |axes|
      sorted, order, totals = %i[sort sort_index cumsum].map { array.public_send(_1, *axes).flatten.to_a }
      groups(axes).each do |group|
        assert_equal VALUES.values_at(*group).sort, sorted.values_at(*group)
        assert_equal group.sort_by { VALUES[_1] }, order.values_at(*group)
        assert_equal (1..group.size).map { VALUES.values_at(*group.first(_1)).sum }, totals.values_at(*group)
      end
    end
    array.inplace.sort
    assert_equal VALUES.sort, array.flatten.to_a
  end

  test "classes of results" do
    small = xm::UInt8[[200, 100]]
    assert_array :UInt64, [300], small.sum(1)
    assert_array :UInt8, [44], small.mulsum(xm::UInt8[1], axis: 1)
    assert_array :UInt8, [[200, 44]], small.cumsum
    assert_array :UInt8, [150], small.median(1)
    assert_array :Int32, [1], small.min_index(1)
    assert_array :SFloat, [2.0], xm::SComplex[[1i, -1i]].var(1)
    assert_array :DComplex, [Complex(23.0 / 3, 0.0)], xm::DComplex[[5, 7, 11]].mean(1)
  end

  test "sums skip NaN on request, and extremes by default" do
    values = xm::DFloat[NAN, 2, NAN, 6]
    assert_equal [8, 12, 4, 8, 8], %i[sum prod mean var kahan_sum].map { values.public_send(_1, nan: true) }
    assert_equal [2, 6, 1, 3, 4], %i[min max min_index argmax median].map { values.public_send(_1) }
    assert_equal [true] * 3, [values.sum, values.max(nan: true), values.median(nan: true)].map(&:nan?)
    assert_equal 0, values.max_index(nan: true)
    assert_array :DFloat, [NAN, 2.0, 2.0, 8.0], values.cumsum(nan: true)
    assert_array :Int32, [1, 0], xm::DFloat[[NAN, -Float::INFINITY], [NAN, NAN]].argmax(1)
    assert_equal 1 + 1i, xm::DComplex[1 + 1i, Complex(5, NAN)].mean(nan: true)
  end

  test "kahan_sum keeps what sum rounds away" do
    assert_array :DFloat, [2.0, Float::INFINITY], xm::DFloat[[1e100, 1, -1e100, 1, 0], [Float::INFINITY]].kahan_sum(1)
  end

  test "a subscript marks axes" do
    array = xm::Int32.new(2, 3).seq
    assert_array :Int64, [3, 5, 7], array[:sum, true].sum
    assert_array :Int32, [5, 50], array[true, :+].mulsum(array)
  end

  test "bincount" do
    assert_array :UInt32, [[1, 0, 2, 0], [0, 3, 0, 0]], xm::Int8[[2, 0, 2], [1, 1, 1]].bincount(minlength: 4)
    assert_array :SFloat, [0.0, 2.5], xm::Int32[1, 1].bincount(xm::SFloat[2, 0.5])
    assert_raise(ArgumentError) { xm::Int32[-1].bincount }
  end

  test "bad axes and empty arrays raise" do
    array = xm::DFloat.ones(2, 3)
    assert_raise(xm::NArray::DimensionError) { array.sum(2) }
    assert_raise(xm::NArray::DimensionError) { array.max(axis: "0") }
    assert_raise(ArgumentError) { array.sum(0, axis: 1) }
    assert_raise(xm::NArray::ShapeError) { xm::DFloat[].sum }
  end
end

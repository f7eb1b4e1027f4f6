# frozen_string_literal: true

# Compares arrays, numbers and nested Arrays on the host, so that no operation under test judges itself.
module Closeness
  def assert_near(expected, actual, tolerance = 1e-10)
    assert_equal nesting_of(expected), nesting_of(actual)
    wanted, found = [expected, actual].map { numbers_in(_1) }
    limit = tolerance * [*wanted.map(&:abs), 1].max
    assert wanted.zip(found).all? { |a, b| (a - b).abs <= limit }, "expected #{wanted}, but got #{found}"
  end

  def assert_holds(type, values, array)
    assert_instance_of type, array
    assert_equal values, array.to_a
  end

  private

  def nesting_of(value) = value.is_a?(Strida::NArray) ? value.shape : Numo::NArray.array_shape(value)

  def numbers_in(value) = value.is_a?(Numeric) ? [value] : value.to_a.flatten
end

# frozen_string_literal: true

require_relative "test_helper"

# Classes, literals, casts and fills.
class ConstructionTest < Test::Unit::TestCase
  include Strida::BothNamespaces

  test "constants and aliases" do
    assert_equal [-128, 127, 1], [xm::Int8::MIN, xm::Int8::MAX, xm::Int8::ELEMENT_BYTE_SIZE]
    assert_equal [0, (2**64) - 1], [xm::UInt64::MIN, xm::UInt64::MAX]
    assert_equal [0.125, 1], [xm::Bit::ELEMENT_BYTE_SIZE, xm::Bit::ELEMENT_BIT_SIZE]
    assert_equal [0x7f7fffff].pack("L").unpack1("f"), xm::SFloat::MAX
    assert_equal xm::SFloat::EPSILON, xm::SComplex::EPSILON
    assert_same xm::DComplex, xm::Complex64
    assert_operator xm::RObject, :<, xm::NArray
    assert_raise(TypeError) { xm::NArray.new(2) }
  end

  test "a literal takes the narrowest usual class" do
    { [true, false] => :Bit, [1, -(2**31)] => :Int32, [2**31] => :Int64, [1, 0.5] => :DFloat, [] => :Int32,
      [1, 2i] => :DComplex, [1, "x"] => :RObject, [1..3] => :Int32, [xm::SFloat[1], [2]] => :SFloat }
      .each { |values, name| assert_instance_of xm.const_get(name), xm::NArray[*values], values.inspect }
  end

  test "ranges expand and short rows are padded" do
    assert_array :Int16, [[1, 2, 3, 9], [4, 0, 0, 0], [5, 0, 0, 0]], xm::Int16[[1..3, 9], [4], 5]
    assert_array :DFloat, [1.0, 1.5, 2.0], xm::DFloat[(1..2).step(0.5)]
    assert_array :Int32, [[1, 2, 0], [3, 4, 5]], xm::Int32[xm::DFloat[1, 2], [3, xm::Int8.cast(4), 5]]
    assert_equal [0], xm::Int32[[]].shape
  end

  test "bad literals raise" do
    recursive = [1]
    recursive << recursive
    assert_raise(xm::NArray::DimensionError) { xm::NArray.cast(recursive) }
    assert_raise(ArgumentError) { xm::Int32[1..] }
    assert_raise(TypeError) { xm::DFloat["1"] }
    assert_raise(RangeError) { xm::Int32[2**40] }
    assert_raise(RangeError) { xm::Int64[Float::NAN] }
    assert_raise(xm::NArray::CastError) { xm::DFloat.cast(xm::DComplex[1]) }
    assert_raise(ArgumentError) { xm::DFloat.new(2, -1) }
    assert_raise(xm::NArray::ValueError) { xm::DFloat.zeros(2**40, 2**40) }
  end

  test "casts wrap and truncate, and keep an array of the class" do
    assert_array :UInt8, [44, 255, 2], xm::UInt8[300, -1, 2.9]
    assert_array :UInt64, [(2**64) - 1], xm::UInt64[(2**64) - 1]
    assert_array :Int64, [-(2**63)], xm::Int64[-(2**63)]
    assert_array :Bit, [1, 0], xm::Bit.cast(xm::DFloat[0.5, 0])
    assert_array :SFloat, [1.0, Float::NAN], xm::SFloat.cast(xm::RObject[1, nil])
    array = xm::Int8[1]
    assert_same array, xm::Int8.cast(array)
    assert_equal [[], [1]], [xm::Int8.cast(3).shape, xm::Int8.asarray(3).shape]
  end

  test "arrays cross between the namespaces by a cast alone" do
    assert_equal Cumo.device, Cumo::SFloat.cast(Numo::Int32[1, 2]).device
    assert_equal [1.0, 2.0], Numo::DFloat.new(2).store(Cumo::Int32[1, 2]).to_a
    assert_raise(Numo::NArray::CastError) { Numo::Int32[1] + Cumo::Int32[1] }
  end

  test "a new array cannot be read until it is written, nor after it is freed" do
    array = xm::Int32.new(2, 2)
    assert_raise(RuntimeError) { array + 1 }
    row = array.seq[1, true]
    assert_equal [true, false], [array.free, array.free]
    assert_raise(RuntimeError) { array.to_a }
    assert_array :Int32, [2, 3], row
  end

  test "sequences" do
    assert_array :UInt8, [5, 3, 1, 255], xm::UInt8.new(4).seq(5, -2)
    assert_array :Int32, [1, 2, 2], xm::Int32.new(3).seq(1.5, 0.5)
    assert_array :Int64, [2**60, (2**60) + 1], xm::Int64.new(2).seq(2**60)
    assert_array :RObject, [1/2r, 3/2r], xm::RObject.new(2).seq(1/2r)
    assert_array :DFloat, [0.0, 2.5, 5.0], xm::DFloat.linspace(0, 5, 3)
    assert_equal [2, 4, 8], xm::SFloat.logspace(1, 3, 3, 2).to_a.map { _1.round(4) }
    assert_array :Int8, [[0, 7, 0], [0, 0, 7]], xm::Int8.new(2, 3).eye(7, 1)
    assert_array :RObject, [[1, 0], [0, 1]], xm::RObject.eye(2)
  end

  test "random numbers repeat from a seed, and have their distributions" do
    draws = Array.new(2) do
      xm::NArray.srand(7)
      [xm::DFloat.new(4000).rand(2, 4), xm::Int8.new(4000).rand(-3, 3), xm::SComplex.new(4000).rand_norm(1i, 2)]
    end
    assert_equal(*draws)
    uniform, integers, normal = draws[0]
    assert_in_delta 3, uniform.mean, 0.05
    assert_equal [2, 3], uniform.minmax.map(&:floor)
    assert_equal [-3, 2], integers.minmax
    assert_in_delta 1, normal.imag.mean, 0.15
    assert_in_delta 2, normal.real.stddev, 0.15
    assert_raise(ArgumentError) { xm::Int32.new(2).rand }
  end

  test "a subclass works as its parent does" do
    subclass = Class.new(xm::SFloat)
    assert_array :SFloat, [0.0, 2.0], subclass.new(2).seq + subclass.new(2).seq
  end
end

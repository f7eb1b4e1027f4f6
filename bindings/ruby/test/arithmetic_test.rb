# frozen_string_literal: true

require_relative "test_helper"

# Elementwise operations.
class ArithmeticTest < Test::Unit::TestCase
  include Strida::BothNamespaces

  test "upcasting" do
    [
      %i[Int64 SFloat SFloat], %i[DFloat SComplex DComplex], %i[Int32 UInt32 Int32], %i[UInt64 Int16 Int64],
      %i[UInt8 UInt16 UInt16], %i[Int8 Bit Int8], %i[SFloat RObject RObject]
    ].each do |left, right, result|
      assert_instance_of xm.const_get(result), xm.const_get(left)[1] + xm.const_get(right)[1]
    end
    assert_equal [xm::UInt8, xm::DFloat, xm::DComplex], [2, 2.0, 2i].map { (xm::UInt8[1] * _1).class }
    assert_equal [xm::SFloat, xm::SFloat, xm::SComplex], [2, 2.0, 2i].map { (_1 * xm::SFloat[1]).class }
  end

  test "Int8 meets each unsigned class as in Numo, from either side" do
    { UInt8: :Int8, UInt16: :Int32, UInt32: :Int64, UInt64: :Int64 }.each do |unsigned, result|
      [xm::Int8[-1], xm.const_get(unsigned)[3]].permutation { |left, right| assert_array result, [2], left + right }
    end
    assert_array :Int32, [65_536], xm::UInt16[65_535] + xm::Int8[1]
  end

  test "integer division truncates, and refuses zero" do
    dividends = xm::Int32[-7, 7]
    assert_equal [[-3, -3], [-1, 1]], dividends.divmod(xm::Int32[2, -2]).map(&:to_a)
    assert_array :Int32, [-2, 2], 20 / dividends
    assert_array :DFloat, [-1.5, 1.5], dividends % 5.5
    [-> { dividends / 0 }, -> { dividends % xm::Int8[1, 0] }, -> { 1 / (dividends + 7) }, -> { xm::UInt8[1] / 256 }]
      .each { assert_raise(ZeroDivisionError, &_1) }
  end

  test "powers" do
    (0..9).each { assert_array :Int64, [(-3)**_1], xm::Int64[-3]**_1 }
    assert_array :Int32, [49, 0], xm::Int32[7, 7]**xm::Int32[2, -1]
    assert_array :DFloat, [0.125], xm::DFloat[2]**-3
    assert_array :DFloat, [3.0], xm::Int32[9]**0.5
    base = xm::Int32[2]
    (base**1).fill(0)
    assert_array :Int32, [8], 2**(base + 1)
  end

  test "rounding, limits and polynomials" do
    values = xm::SFloat[-2.5, 0.5, 1.5]
    assert_equal [[-3, 1, 2], [-2, 0, 2], [-2, 0, 1]], [values.round, values.rint, values.trunc].map(&:to_a)
    assert_equal [[-0.5, 0.5, 0.5], [-2, 0, 1]], values.modf.map(&:to_a)
    assert_array :SFloat, [0.0, 0.5, 1.0], values.clip(0, 1)
    assert_raise(xm::NArray::OperationError) { values.clip([0, 2, 0], 1) }
    assert_array :Int32, [6, 17], xm::Int32[1, 2].poly(1, 2, 3)
    assert_array :DFloat, [1.0], xm::DFloat.maximum(xm::DFloat[Float::NAN], 1)
    assert_array :DFloat, [Float::NAN], xm::DFloat.maximum(xm::DFloat[Float::NAN], 1, nan: true)
  end

  test "complex parts" do
    numbers = xm::DComplex[1.5 - 2.5i]
    assert_equal [2.5 + 1.5i, 2 - 3i, 1 - 1i], [numbers.im, numbers.round, numbers.sign].map { _1[0] }
    numbers.real.fill(0)
    numbers.imag = [4]
    assert_array :DComplex, [Complex(1.5, 4.0)], numbers
    assert_raise(xm::NArray::CastError) { xm::DFloat[1] < numbers }
  end

  test "equality is one boolean" do
    array = xm::Int32[[1, 2]]
    others = [[[1, 2]], xm::DFloat[[1, 2]], Numo::Int8[[1, 2]], [1, 2], [[1, 3]], 1, nil, "x"]
    assert_equal [true, true, true, false, false, false, false, false], others.map { array == _1 }
    assert_array :Bit, [1, 0], xm::DFloat[0.1 + 0.2, 0.31].nearly_eq(0.3)
    assert_raise(xm::NArray::ShapeError) { array + [1, 2, 3] }
  end

  test "inplace writes into the first flagged operand that fits" do
    array = xm::Int32[1, 2]
    earlier = array * 10
    flagged = array.inplace
    assert_same flagged, 10 - flagged
    assert_same flagged, xm::Int32[1].inplace + flagged
    refute_same flagged, flagged * 0.5
    refute_same flagged, flagged + xm::Int32[[1], [2]]
    assert_equal [[10, 9], [10, 20]], [array.to_a, earlier.to_a]
    refute_predicate flagged[true], :inplace?
  end

  test "NMath agrees with Math" do
    %i[sqrt cbrt log log2 log10 exp sin cos tan asin acos atan sinh cosh tanh asinh atanh erf erfc].each do |name|
      assert_in_delta Math.public_send(name, 0.3), xm::NMath.public_send(name, xm::DFloat[0.3])[0], 1e-14, name
    end
    assert_in_delta Math.sin(2) / 2, xm::NMath.sinc(2), 1e-15
    assert_array :DFloat, [2.0], xm::NMath.sqrt(xm::Int8[4])
    assert_array :SFloat, [5.0], xm::NMath.hypot(3, xm::SFloat[4])
    assert_array :SFloat, [12.0], xm::SFloat::Math.ldexp([3], 2)
    assert_equal [[0.75], [4]], xm::NMath.frexp(xm::SFloat[12]).map(&:to_a)
    assert_equal 2i, xm::NMath.sqrt(-4 + 0i)
  end

  test "Bit" do
    bits = xm::Bit[[1, 0, 1], [0, 0, true]]
    assert_array :Bit, [[0, 1, 1], [1, 1, 1]], ~(bits & [1, 1, 0]) | 0
    assert_equal [[0, 2, 5], [1, 3, 4]], bits.where2.map(&:to_a)
    assert_equal [3, [1, 2]], [bits.count_true, bits.count_false(axis: 1).to_a]
    assert_equal [false, true, false, [0, 0, 1]], [bits.all?, bits.any?, bits.none?, bits.all?(0).to_a]
  end

  test "RObject calls its elements' methods" do
    assert_array :RObject, [%w[ax bx], %w[ay by]], xm::RObject["a", "b"] + [["x"], ["y"]]
    assert_array :RObject, [-4, 2**70], xm::RObject[-7, 2**71] / 2
    assert_array :RObject, [1/2r, 1/3r], 1r / xm::RObject[2, 3]
    assert_array :Bit, [0, 1], xm::RObject["a", "c"] > "b"
    assert_equal [5/6r, 1], xm::RObject[1/2r, 1/3r].then { [_1.sum, _1.min_index] }
  end

  test "an expression is one kernel that stores one array, however long" do
    input = xm::SFloat.new(5000).seq
    Strida.evaluate(input)
    result = 30.times.reduce(input) { |so_far, _| (0.5 * so_far) + 1 }
    assert_equal ["1 in, 1 out"], Strida.explain(result).map { _1[/\d+ in, \d+ out/] }
    assert_in_delta 2, result.max, 1e-4
  end
end

# frozen_string_literal: true

require_relative "test_helper"
require_relative "closeness"

# Products of vectors and matrices, and the statistics that are built on other operations.
class ProductsTest < Test::Unit::TestCase
  include Closeness

  # Each row is what a 2 by 3 array of 1 to 6 gives.
  RESULTS = {
    "vector dot vector" => [->(a) { a[0, true].dot(a[1, true]) }, 32],
    "matrix dot vector" => [->(a) { a.dot([1, 0, 2]) }, [7, 16]],
    "vector dot matrix" => [->(a) { a[true, 0].dot(a) }, [17, 22, 27]],
    "matrix dot matrix" => [->(a) { a.dot(a.transpose) }, [[14, 32], [32, 77]]],
    "batch dot matrix" => [->(a) { a.reshape(2, 1, 3).dot(a.transpose) }, [[[14, 32]], [[32, 77]]]],
    "vector dot batch" => [->(a) { a[0, true].dot(a.reshape(2, 3, 1)) }, [[14], [32]]],
    "matrix dot number" => [->(a) { a.dot(2) }, [12, 30]],
    "inner" => [->(a) { a.inner(a, axis: 0) }, [17, 29, 45]],
    "outer" => [->(a) { a[true, 0].outer(a[0, true]) }, [[1, 2, 3], [4, 8, 12]]],
    "outer of batches" => [->(a) { a[true, 0..1].outer(a[true, 2..2]) }, [[[3], [6]], [[24], [30]]]],
    "outer along an axis" => [->(a) { a.outer(a[0..0, true], axis: 0) }, [[[1, 4, 9]], [[4, 10, 18]]]],
    "kron" => [->(a) { a[true, 0..1].kron(a[0, 1..]) }, [[2, 3, 4, 6], [8, 12, 10, 15]]],
    "trace" => [->(a) { a.trace(1) }, 8],
    "diff" => [->(a) { a.diff(axis: 0) }, [[3, 3, 3]]],
    "diff twice" => [->(a) { (a.view * a.view).diff(2) }, [[2], [2]]],
    "diff no times" => [->(a) { a.diff(0) }, [[1, 2, 3], [4, 5, 6]]]
  }.freeze

  [Numo::UInt8, Numo::Int64, Numo::DFloat, Numo::RObject, Cumo::Int32, Cumo::SFloat, Cumo::DComplex].each do |type|
    RESULTS.each do |name, (compute, expected)|
      test "#{name} of #{type}, which stays as it is though it is inplace" do
        array = type.new(2, 3).seq(1).inplace
        result = compute.call(array)
        assert_near expected, result
        assert_instance_of type, result if expected.is_a?(Array)
        assert_equal [[1, 2, 3], [4, 5, 6]], array.to_a
      end
    end
  end

  [Numo, Cumo].each do |xm|
    test "#{xm} upcasts the factors of dot" do
      assert_holds xm::SFloat, [[5.5]], xm::Int64[[1, 2]].dot(xm::SFloat[[0.5], [2.5]])
      assert_holds xm::DFloat, [0.5], xm::DFloat[[0.5, 3]].dot(xm::Bit[1, 0])
    end

    test "#{xm} refuses shapes that do not fit" do
      array = xm::DFloat.ones(2, 3)
      [array, [1], xm::DFloat.ones(3, 1, 2)].each { |other| assert_raise(xm::NArray::ShapeError) { array.dot(other) } }
      assert_raise(xm::NArray::ShapeError) { xm::DFloat.ones(2, 1, 1).dot(xm::DFloat.ones(3, 1, 1)) }
      assert_raise(xm::NArray::ShapeError) { array.diff(3) }
      assert_raise(ArgumentError) { array.outer([1, 2], axis: 0) }
      assert_raise(ArgumentError) { array.percentile(101) }
    end

    test "#{xm} interpolates percentiles" do
      array = xm::Int8[[100, -100, 0], [4, 8, 6]]
      assert_near [-100, 2.0 * 2.5, 100], [0, 50, 100].map { array.percentile(_1).to_f }
      assert_holds xm::DFloat, [28, -73, 1.5], array.percentile(25, axis: 0)
      assert_holds xm::SFloat, [50, 7], xm::SFloat.cast(array).inplace.percentile(75, axis: -1)
    end

    test "#{xm} gives covariances" do
      rows = xm::Int32[[0, 1, 5], [4, 2, 0]]
      assert_near [[7, -5], [-5, 4]], rows.cov
      assert_near [[14.0 / 3, -10.0 / 3], [-10.0 / 3, 8.0 / 3]], rows[0, true].cov([4, 2, 0], ddof: 0)
      assert_near 7, rows[0, true].cov
      assert_near [[2, -2i], [2i, 2]], xm::DComplex[[1, -1], [1i, -1i]].cov
    end

    test "#{xm} weights covariances" do
      rows = xm::DFloat[[0, 1, 5], [4, 2, 0]]
      assert_near rows.repeat([2, 1, 3], axis: 1).cov, rows.cov(fweights: xm::Int32[2, 1, 3])
      assert_near [[1.0 / 2, -1], [-1, 2]], rows.cov(aweights: [3, 1, 0])
      assert_raise(xm::NArray::ValueError) { rows.cov(fweights: [1, 0, 0]) }
    end
  end

  [Cumo::SFloat, Cumo::DFloat, Cumo::SComplex, Cumo::DComplex].each do |type|
    test "gemm of #{type} scales and adds" do
      left = type[[1, 2], [3, 4]]
      addend = type.ones(2, 2)
      assert_holds type, [[10, 22], [22, 50]], Cumo::Blas.gemm(left, left.transpose, alpha: 2, beta: 5)
      assert_holds type, [[10, 13], [18, 25]], left.gemm(left, addend, beta: 3)
      assert_equal [[1, 1], [1, 1]], addend.to_a
    end

    test "gemm of #{type} writes to an addend that is inplace" do
      left = type[[1, 2], [3, 4]]
      addend = type.ones(2, 2)
      left.gemm(left, addend.inplace, beta: 1)
      left.gemm(type.eye(2), addend.transpose.inplace, alpha: -1, beta: 1)
      assert_equal [[7, 8], [14, 19]], addend.to_a
      [[left[0, true]], [type.ones(3, 2)], [left, type.ones(3, 3)]].each do |arguments|
        assert_raise(Cumo::NArray::ShapeError) { left.gemm(*arguments) }
      end
    end
  end
end

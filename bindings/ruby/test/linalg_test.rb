# frozen_string_literal: true

require_relative "test_helper"
require_relative "closeness"
require "numo/linalg"
require "cumo/linalg"

# Each factorisation is multiplied back, and each solution is put back into its equation.
module LinalgExamples
  include Closeness

  def linalg = type.namespace::Linalg
  def complex? = type.element_type.complex?
  def assert_near(expected, actual) = super(expected, actual, 2000 * type::EPSILON)
  def adjoint(matrix) = (matrix.element_type.complex? ? matrix.conj : matrix).transpose

  def sample(rows, columns = rows)
    random = Random.new((rows * 10) + columns)
    values = Array.new(rows * columns) { complex? ? Complex(random.rand - 0.5, random.rand - 0.5) : random.rand - 0.5 }
    type.cast(values).reshape(rows, columns)
  end

  def definite(rows) = sample(rows).then { _1.dot(adjoint(_1)) + type.eye(rows) }

  def test_solve_and_inv
    matrix = sample(4)
    [sample(4, 2), sample(4, 1).flatten].each { assert_near _1, matrix.dot(linalg.solve(matrix, _1)) }
    assert_near type.eye(4), linalg.matmul(linalg.inv(matrix), matrix)
    assert_near linalg.inv(matrix.dot(matrix)), linalg.matrix_power(matrix, -2)
    assert_instance_of type, linalg.solve(matrix, [1, 2, 3, 4])
  end

  def test_drivers_that_read_one_triangle
    matrix = definite(3)
    assert_near linalg.inv(matrix), linalg.solve(matrix.triu, type.eye(3), driver: "pos")
    assert_near linalg.inv(matrix), linalg.inv(matrix.tril, driver: "hesv", uplo: "L")
    assert_near linalg.inv(matrix.triu + matrix.triu(1).transpose), linalg.solve(matrix, type.eye(3), driver: "sym")
  end

  def test_qr
    [[4, 2], [2, 4]].each do |rows, columns|
      matrix = sample(rows, columns)
      { "reduce" => rows, "economic" => 2 }.each do |mode, inner|
        q, r = linalg.qr(matrix, mode:)
        assert_near matrix, q.dot(r.triu)
        assert_near type.eye(inner), adjoint(q).dot(q)
      end
      assert_near linalg.qr(matrix).last, linalg.qr(matrix, mode: "r")
      assert_near linalg.qr(matrix).last, linalg.qr(matrix, mode: "raw").first.triu
    end
  end

  def test_svd
    matrix = sample(4, 3)
    values, left, right = linalg.svd(matrix, job: "S")
    assert_near matrix, (left * values).dot(right)
    assert_near values, linalg.svdvals(matrix, driver: "sdd")
    assert_equal [[3], [4, 4], [3, 3]], linalg.svd(matrix).map(&:shape)
    assert_equal [nil, nil], linalg.svd(matrix, job: "N").drop(1)
  end

  def test_subspaces
    matrix = sample(4, 2).dot(sample(2, 3))
    range = linalg.orth(matrix, rcond: 1e-5)
    assert_near matrix, range.dot(adjoint(range)).dot(matrix)
    assert_near type.zeros(4, 1), matrix.dot(linalg.null_space(matrix, rcond: 1e-5))
    assert_equal [2, 2], [range.shape.last, linalg.matrix_rank(matrix, tol: 1e-5).to_i]
    assert_equal [3, 0], linalg.null_space(sample(3)).shape
  end

  def test_cholesky
    matrix = definite(3)
    assert_near matrix, linalg.cholesky(matrix.triu).then { adjoint(_1).dot(_1) }
    assert_near matrix, linalg.cholesky(matrix.tril, uplo: "L").then { _1.dot(adjoint(_1)) }
    %w[U L].each do |uplo|
      factor = linalg.cho_fact(matrix, uplo:)
      assert_near sample(3, 2), matrix.dot(linalg.cho_solve(factor, sample(3, 2), uplo:))
      kept = uplo == "U" ? matrix.new_ones.tril(-1) : matrix.new_ones.triu(1)
      assert_near (linalg.inv(matrix) * (1 - kept)) + (matrix * kept), linalg.cho_inv(factor, uplo:)
    end
  end

  def test_lu
    [sample(4), sample(4, 2), sample(2, 4), type.zeros(2, 2)].each do |matrix|
      permutation, lower, upper = linalg.lu(matrix)
      assert_near matrix, permutation.dot(lower.tril).dot(upper.triu)
      assert_near matrix, linalg.lu(matrix, permute_l: true).reduce(:dot)
      assert_operator lower.abs.max.to_f, :<=, 1
    end
  end

  def test_solving_with_lu
    matrix = sample(4)
    factors = linalg.lu_fact(matrix)
    { "N" => matrix, "T" => matrix.transpose, "C" => adjoint(matrix) }.each do |trans, system|
      assert_near sample(4, 2), system.dot(linalg.lu_solve(*factors, sample(4, 2), trans:))
    end
    assert_near linalg.inv(matrix), linalg.lu_inv(*factors)
  end

  def test_eig
    matrix = sample(4)
    values, left, right = linalg.eig(matrix, left: true)
    assert_near right * values, matrix.dot(right)
    assert_near adjoint(left) * values.expand_dims(1), adjoint(left).dot(matrix)
    assert_near matrix.trace, linalg.eigvals(matrix).sum
    assert_nil linalg.eig(matrix)[1]
  end

  def test_eigh
    matrix = sample(4) + adjoint(sample(4))
    [nil, definite(4)].each do |metric|
      values, vectors = linalg.eigh(matrix.triu, metric&.triu)
      assert_near (metric || type.eye(4)).dot(vectors) * values, matrix.dot(vectors)
      assert_near values[1..2], linalg.eigvalsh(matrix.tril, metric, uplo: "L", vals_range: 1...3)
    end
  end

  def test_least_squares
    matrix = sample(5, 2)
    target = sample(5, 1).flatten
    solution, residual, rank, values = linalg.lstsq(matrix, target)
    assert_near linalg.pinv(matrix).dot(target), solution
    assert_near type.zeros(2), adjoint(matrix).dot(matrix.dot(solution) - target)
    assert_near ((matrix.dot(solution) - target).abs**2).sum, residual
    assert_equal [2, [2], nil], [rank, values.shape, linalg.lstsq(matrix.transpose, target[0..1])[1]]
  end

  def test_measures
    matrix = type[[1, -2], [3, 4]]
    assert_near [10, -10], linalg.det(type[matrix, matrix.flipud])
    assert_near [-1, Math.log(10)], linalg.slogdet(matrix.flipud).map(&:to_c)
    { nil => Math.sqrt(30), "fro" => Math.sqrt(30), 1 => 6, -1 => 4, "inf" => 7, "-inf" => 3 }.each do |order, norm|
      assert_near norm, linalg.norm(matrix, order)
    end
    assert_near linalg.norm(matrix, 2) / linalg.norm(matrix, -2), linalg.cond(matrix)
    assert_near 4.2, linalg.cond(matrix, 1)
  end

  def test_vector_norms
    { nil => 5, 0 => 2, 1 => 7, 3 => Math.cbrt(91), Float::INFINITY => 4, "-inf" => 0 }.each do |order, norm|
      assert_near norm, linalg.norm(type[3, 0, -4], order)
    end
    assert_near [[5], [13]], linalg.norm(type[[3, 4], [5, 12]], axis: 1, keepdims: true)
  end

  def test_expm
    assert_near [[Math.cos(9), -Math.sin(9)], [Math.sin(9), Math.cos(9)]], linalg.expm(type[[0, -9], [9, 0]])
    assert_near type.eye(2), linalg.expm(type.zeros(2, 2))
  end

  def test_results_share_nothing_with_arguments
    matrix = sample(3)
    linalg.matrix_power(matrix, 1).fill(0)
    %i[lu_fact expm norm].each { linalg.public_send(_1, matrix.inplace) }
    assert_equal sample(3).to_a, matrix.to_a
  end

  def test_bad_matrices
    %i[inv det slogdet cholesky eig eigh expm].each do |name|
      assert_raise(Strida::NArray::ShapeError) { linalg.public_send(name, sample(2, 3)) }
    end
    %i[svd qr pinv lu].each { |name| assert_raise(Strida::NArray::ShapeError) { linalg.public_send(name, [1, 2]) } }
    %i[solve lstsq].each do |name|
      assert_raise(Strida::NArray::ShapeError) { linalg.public_send(name, sample(2), [1, 2, 3]) }
    end
    %i[inv cholesky].each { |name| assert_raise(linalg::LapackError) { linalg.public_send(name, type.zeros(2, 2)) } }
  end

  def test_bad_options
    { qr: { mode: "x" }, svd: { job: "x" }, inv: { driver: "x" }, eigh: { uplo: "x" },
      norm: { axis: 2 } }.each do |name, options|
      assert_raise(ArgumentError) { linalg.public_send(name, sample(2), **options) }
    end
    [3, "x"].each { |order| assert_raise(ArgumentError) { linalg.norm(sample(2), order) } }
    assert_raise(ArgumentError) { linalg.norm([1, 2], "fro") }
    assert_raise(ArgumentError) { linalg.lu_inv(sample(2), [3, 1]) }
  end
end

class LinalgTest < Test::Unit::TestCase
  [Numo::SFloat, Numo::DFloat, Numo::DComplex, Cumo::DFloat, Cumo::SComplex].each do |array_class|
    sub_test_case array_class.name do
      include LinalgExamples
      define_method(:type) { array_class }
    end
  end

  test "integers and Arrays are computed as DFloat, and objects are refused" do
    assert_equal Numo::DFloat[[0.5]], Numo::Linalg.inv([[2]])
    assert_instance_of Cumo::DFloat, Cumo::Linalg.dot(Cumo::Int32[[2]], [[3]])
    assert_raise(TypeError) { Numo::Linalg.inv(Numo::RObject[[2]]) }
  end

  test "the functions run in a Ractor" do
    assert_in_delta(-2, Ractor.new { Numo::Linalg.det([[1, 2], [3, 4]]) }.take, 1e-12)
  end
end

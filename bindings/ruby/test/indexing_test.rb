# frozen_string_literal: true

require_relative "test_helper"

# Subscripts and views.
class IndexingTest < Test::Unit::TestCase
  include Strida::BothNamespaces

  def grid(type = xm::Int32) = type.new(3, 4).seq

  test "each form of subscript" do
    {
      [-2] => 10, [1, -1] => 7, [2.9] => 2, [5..7] => [5, 6, 7], [[11, -12]] => [11, 0], [1, nil] => [4, 5, 6, 7],
      [:reverse, 0] => [8, 4, 0], [0, (3..0) % -2] => [3, 1], [1.., 3] => [7, 11], [0, ...2] => [0, 1],
      [false, 1] => [1, 5, 9], [:new, 2, 2..] => [[10, 11]], [[2, 0], [3, 1]] => [[11, 9], [3, 1]],
      [xm::Bit[1, 0, 1], 0] => [0, 8], [[[0, 1], [10, 11]]] => [[0, 1], [10, 11]], [0, 2..1] => [],
      [xm::UInt8[1], xm::Int64.cast(2)] => [6], [(9..-1).each] => [9, 10, 11], [xm::Int32[-1]] => [11]
    }.each do |subscripts, expected|
      [grid, grid(xm::RObject)].each do |array|
        picked = array[*subscripts]
        assert_equal expected, picked.is_a?(Integer) ? picked : picked.to_a, subscripts.inspect
      end
    end
    assert_equal [[6]], grid.slice(1, 2).to_a
    assert_equal [3, 8], grid.at([0, 2], xm::Int32[-1, 0]).to_a
  end

  test "bad subscripts raise" do
    {
      [12] => IndexError, [3, 0] => IndexError, [0, 0, 0] => IndexError, [3, true] => RangeError,
      [0, 1..4] => RangeError, [[3], true] => IndexError, [xm::Int32[0, -13]] => IndexError, ["x"] => IndexError,
      [xm::UInt64[(2**64) - 1]] => IndexError, %i[rest rest] => IndexError, [xm::Int32[[0]], 0] => IndexError,
      [xm::Bit[1, 0], true] => IndexError, [xm::Bit[1, 0]] => xm::NArray::ShapeError, [2**70] => RangeError
    }.each { |subscripts, error| assert_raise(error, subscripts.inspect) { grid[*subscripts] } }
    assert_raise(xm::NArray::ShapeError) { xm::Int32[][true] }
    assert_raise(xm::NArray::ShapeError) { grid.at([0], [0, 1]) }
  end

  # Each element holds its own position, so a view's elements say which ones a write through it must change.
  test "every chain of views writes through" do
    steps = [
      -> { _1[[-1, 0], true] }, -> { _1[[1, 0], [0, -1]] }, :transpose.to_proc, -> { _1.reverse(1) },
      -> { _1[(0..) % 1, 0..1] }, -> { _1[true, xm::Bit.ones(_1.shape[1])] }
    ]
    ends = [:flatten.to_proc, :diagonal.to_proc, -> { _1[_1.ne(-1)] }, -> { _1[1..2] }, -> { _1.at([1], [0]) }]
    steps.repeated_permutation(2).to_a.product(ends, [xm::Int32, xm::RObject]) do |chain, last, type|
      array = grid(type)
      view = [*chain, last].reduce(array) { |so_far, step| step.call(so_far) }
      assert_equal [*chain, last].reduce(grid) { |so_far, step| step.call(so_far).dup }.to_a, view.to_a
      shown = view.to_a
      assert_predicate view.inplace + 100, :inplace?
      view[0] += 100
      assert_equal (0...12).map { _1 + (shown.count(_1) * 100) + (_1 == shown[0] ? 100 : 0) }, array.flatten.to_a
    end
  end

  test "a view sees later writes to its array, and not those to its indices" do
    array = grid
    rows = xm::Int32[2]
    view = array[rows, 0..1]
    rows[0] = 0
    array[2, 0] = -1
    assert_array :Int32, [[-1, 9]], view
  end

  test "an index array of several axes, reshape and dup copy" do
    array = grid
    [array[xm::Int32[[0, 1]]], array.reshape(nil, 2), array.dup, array[[0], true].clone].each { _1.fill(-1) }
    assert_equal grid, array
  end

  test "assignment broadcasts, casts, pads and cuts" do
    array = xm::Int32.zeros(5, 3)
    array[0, true] = 1..3
    array[1, true] = [7]
    array[2, true] = [4, 5, 6, 7]
    array[3.., [2, 0]] = xm::DFloat[8.5, 9.5]
    array[-2] = xm::Int8[-1]
    array[array.eq(5)] = 50
    array[array.eq(9)] = [90, 91]
    assert_array :Int32, [[1, 2, 3], [7, 0, 0], [4, 50, 6], [90, 0, 8], [91, -1, 8]], array
    assert_raise(xm::NArray::ShapeError) { array[true, 0] = xm::Int32[1, 2] }
  end

  test "a frozen array refuses writes, through its views too" do
    array = grid
    views = [array, array[0, true], array[[0, 1]]]
    array.freeze
    views.each do |view|
      assert_raise(FrozenError) { view[0] = 1 }
      assert_raise(FrozenError) { view[view.ge(0)] = 1 }
      assert_raise(FrozenError) { view.inplace + 1 }
    end
    assert_equal grid, array
  end

  test "shapes" do
    block = xm::Int32.new(2, 3, 4).seq
    views = [block.transpose(1, 0), block.transpose(-1, -2), block.swapaxes(0, 2), block.expand_dims(-1)]
    assert_equal [[3, 2, 4], [2, 4, 3], [4, 3, 2], [2, 3, 4, 1]], views.map(&:shape)
    assert_array :Int32, [[1, 6, 11], [13, 18, 23]], block.diagonal(1)
    assert_predicate block.transpose + 1, :contiguous?
    assert_raise(ArgumentError) { block.reshape(5, nil) }
    assert_raise(xm::NArray::OperationError) { block.transpose.reshape!(24) }
    assert_raise(xm::NArray::DimensionError) { block.expand_dims(4) }
  end

  test "outside compatible mode Cumo gives 0-d arrays" do
    Cumo.disable_compatible_mode
    array = grid(Cumo::Int32)
    results = [array[5], array.sum, array.max_index, array.gt(9).count_true, array[array.max_index]]
    assert_equal [[]] * 5, results.map(&:shape)
    assert_equal [5, 66, 11, 2, 11], results.map(&:extract_cpu)
    assert_equal [5, 2, 5.0], [array.aref_cpu(5), array.gt(9).count_true_cpu, Float(array[5])]
    assert_raise(IndexError) { array[12] }
  ensure
    Cumo.enable_compatible_mode
  end
end

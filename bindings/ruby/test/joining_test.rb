# frozen_string_literal: true

require_relative "test_helper"
require_relative "closeness"

# Joining, splitting, editing, repeating and triangles: whatever moves elements without computing.
class JoiningTest < Test::Unit::TestCase
  include Closeness

  # Each row is what a 2 by 3 array of 1 to 6 gives.
  MOVES = {
    "concatenate rows" => [->(a) { a.concatenate([7, 8, 9]) }, [[1, 2, 3], [4, 5, 6], [7, 8, 9]]],
    "concatenate columns" => [->(a) { a.concatenate([[7], [8]], a, axis: -1) },
                              [[1, 2, 3, 7, 1, 2, 3], [4, 5, 6, 8, 4, 5, 6]]],
    "concatenate numbers and nothing" => [->(a) { a.class.concatenate([9, a.class.new(0), a[0, true]]) }, [9, 1, 2, 3]],
    "vstack" => [->(a) { a.class.vstack([a[1, true], a]) }, [[4, 5, 6], [1, 2, 3], [4, 5, 6]]],
    "hstack of vectors" => [->(a) { a.class.hstack([a[1, true], [7]]) }, [4, 5, 6, 7]],
    "hstack of matrices" => [->(a) { a.class.hstack([a, a[true, 0..0]]) }, [[1, 2, 3, 1], [4, 5, 6, 4]]],
    "dstack" => [->(a) { a.class.dstack([a[0, true], a[1, true]]) }, [[[1, 4], [2, 5], [3, 6]]]],
    "column_stack" => [->(a) { a.class.column_stack([a[true, 2], a]) }, [[3, 1, 2, 3], [6, 4, 5, 6]]],
    "append" => [->(a) { a.append([[7], [8]]) }, [1, 2, 3, 4, 5, 6, 7, 8]],
    "append a number" => [->(a) { a.append(7) }, [1, 2, 3, 4, 5, 6, 7]],
    "append a row" => [->(a) { a.append([[7, 8, 9]], axis: 0) }, [[1, 2, 3], [4, 5, 6], [7, 8, 9]]],
    "insert" => [->(a) { a.insert(1, [8, 9]) }, [1, 8, 9, 2, 3, 4, 5, 6]],
    "insert at the end" => [->(a) { a.insert(-1, 9) }, [1, 2, 3, 4, 5, 6, 9]],
    "insert at several places" => [->(a) { a.insert([6, 2, 2], [7, 8, 9]) }, [1, 2, 8, 9, 3, 4, 5, 6, 7]],
    "insert a column" => [->(a) { a.insert(1, [8, 9], axis: 1) }, [[1, 8, 2, 3], [4, 9, 5, 6]]],
    "insert a number" => [->(a) { a.insert(0..1, 9, axis: 1) }, [[9, 1, 9, 2, 3], [9, 4, 9, 5, 6]]],
    "delete" => [->(a) { a.delete([0, -1, 0]) }, [2, 3, 4, 5]],
    "delete a row" => [->(a) { a.delete(0, 0) }, [[4, 5, 6]]],
    "delete columns" => [->(a) { a.delete((0..).step(2), 1) }, [[2], [5]]],
    "tile" => [->(a) { a.tile(2) }, [[1, 2, 3, 1, 2, 3], [4, 5, 6, 4, 5, 6]]],
    "tile into a new axis" => [->(a) { a.tile(2, 1, 1) }, [[[1, 2, 3], [4, 5, 6]]] * 2],
    "tile once" => [->(a) { a.tile(1) }, [[1, 2, 3], [4, 5, 6]]],
    "repeat" => [->(a) { a.repeat(2) }, [1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6]],
    "repeat once" => [->(a) { a.repeat(1, axis: 0) }, [[1, 2, 3], [4, 5, 6]]],
    "repeat by a list" => [->(a) { a.repeat([2, 0, 1], axis: 1) }, [[1, 1, 3], [4, 4, 6]]],
    "triu" => [->(a) { a.triu(1) }, [[0, 2, 3], [0, 0, 6]]],
    "tril" => [lambda(&:tril), [[1, 0, 0], [4, 5, 0]]],
    "diag" => [->(a) { a[true, 1..].diag(-1) }, [[[0, 0, 0], [2, 0, 0], [0, 3, 0]], [[0, 0, 0], [5, 0, 0], [0, 6, 0]]]]
  }.freeze

  VIEWS = {
    "fliplr" => [lambda(&:fliplr), [[3, 2, 1], [6, 5, 4]]],
    "flipud" => [lambda(&:flipud), [[4, 5, 6], [1, 2, 3]]],
    "rot90" => [lambda(&:rot90), [[3, 6], [2, 5], [1, 4]]],
    "rot90 twice" => [->(a) { a.rot90(2) }, [[6, 5, 4], [3, 2, 1]]],
    "rot90 back" => [->(a) { a.rot90(-1) }, [[4, 1], [5, 2], [6, 3]]],
    "rot90 the other way" => [->(a) { a.rot90(1, [1, 0]) }, [[4, 1], [5, 2], [6, 3]]],
    "split" => [->(a) { a.vsplit([2]).first }, [[1, 2, 3], [4, 5, 6]]]
  }.freeze

  MISTAKES = {
    ArgumentError => [
      ->(a) { a.concatenate(a, axis: 2) }, ->(a) { a.class.concatenate([]) }, ->(a) { a.split(0) },
      ->(a) { a.dsplit(1) }, ->(a) { a.tile(0) }, ->(a) { a.tile(1.5) }, ->(a) { a.repeat(0) }, ->(a) { a.repeat(nil) },
      ->(a) { a.repeat([1, -1], axis: 0) }, ->(a) { a.repeat([1, 1], axis: 1) }, ->(a) { a.rot90(1, [0, -2]) },
      ->(a) { a.each_over_axis(2, &:itself) }
    ],
    TypeError => [->(a) { a.concatenate("text") }, ->(a) { a.split(1.5) }, ->(a) { a.class.vstack(a) }],
    IndexError => [->(a) { a.insert(7, 0) }, ->(a) { a.insert([0, 3], 0, axis: 0) }, ->(a) { a.delete(3, 1) }],
    Strida::NArray::ShapeError => [
      ->(a) { a.concatenate(a.transpose) }, ->(a) { a.concatenate(a.expand_dims(0)) }, ->(a) { a.flatten.triu },
      ->(a) { a.flatten.diag_indices }, ->(a) { a.insert([0, 1], [1, 2, 3]) }
    ],
    Strida::NArray::DimensionError => [->(a) { a.append([1, 2, 3], axis: 0) }]
  }.freeze

  def self.layouts(type)
    { "contiguous" => -> { type[[1, 2, 3], [4, 5, 6]] },
      "strided" => -> { type[[3, 6], [2, 5], [1, 4]].reverse(0).transpose },
      "picked" => -> { type[[4, 5, 6], [0, 0, 0], [1, 2, 3]][[2, 0], true] } }
  end

  [Numo::Int16, Numo::DComplex, Numo::RObject, Cumo::SFloat].each do |type|
    layouts(type).each do |layout, make|
      MOVES.each do |name, (move, expected)|
        test "#{name} gives a new #{type} from a #{layout} one" do
          array = make.call
          result = move.call(array)
          assert_holds type, expected, result
          result.fill(0)
          assert_equal [[1, 2, 3], [4, 5, 6]], array.to_a
        end
      end

      VIEWS.each do |name, (turn, expected)|
        test "#{name} gives a view of a #{layout} #{type}" do
          array = make.call
          assert_holds type, expected, turn.call(array)
          turn.call(array).fill(0)
          assert_equal [[0] * 3] * 2, array.to_a
        end
      end

      test "triu! and tril! write to a #{layout} #{type}" do
        array = make.call
        assert_same array, array.triu!.tril!(1)
        assert_equal [[1, 2, 0], [0, 5, 6]], array.to_a
      end
    end

    test "#{type} refuses bad arguments" do
      MISTAKES.each { |error, calls| calls.each { |call| assert_raise(error) { call.call(type.new(2, 3).seq) } } }
    end
  end

  [Numo, Cumo].each do |xm|
    test "#{xm}::NArray joins in the class that holds every part" do
      assert_holds xm::DFloat, [1, 2, 0.5], xm::NArray.concatenate([xm::Int8[1, 2], 0.5])
      assert_holds xm::Bit, [[1, 0], [0, 1]], xm::NArray.vstack([xm::Bit[1, 0], xm::Bit[0, 1]])
      assert_holds xm::Int8, [1, 2], xm::Int8[1].concatenate(xm::DFloat[2.5])
    end

    test "#{xm} splits into pieces and at positions" do
      array = xm::Int32.new(7).seq
      assert_equal [[0, 1, 2], [3, 4], [5, 6]], array.split(3).map(&:to_a)
      assert_equal [[0, 1], [2, 3, 4, 5], [6], []], array.split(xm::Int32[2, -1, 9]).map(&:to_a)
      assert_equal [[1, 2, 1], [1, 2, 2]], xm::Int32.zeros(1, 2, 3).dsplit([1]).map(&:shape)
    end

    test "#{xm} yields each position along an axis" do
      array = xm::Int32.new(2, 3).seq
      assert_equal [[0, 3], [1, 4], [2, 5]], array.each_over_axis(-1).map(&:to_a)
      assert_equal [0, 1, 2], array[0, true].each_over_axis.map(&:to_i)
      assert_same array, array.each_over_axis { _1.fill(9) }
      assert_equal [9], array.to_a.flatten.uniq
    end

    test "#{xm} gives the flat positions of triangles" do
      assert_holds xm::Int32, [1, 2, 5], xm::DFloat.new(4, 2, 3).triu_indices(1)
      assert_holds xm::Int32, [0, 3, 4], xm::NArray.tril_indices(2, 3)
      assert_holds xm::Int32, [2, 5], xm::NArray.diag_indices(3, 2, -1)
    end

    test "#{xm} parses literals" do
      assert_holds xm::Int32, [[1, -2], [16, 1000]], xm::NArray.parse("1 -2; 0x10 1_000")
      assert_holds xm::SFloat, [[[1.5], [0.25]], [[-Float::INFINITY], [200]]],
                   xm::SFloat.parse(" 1.5\n0.25;\n \n\n-Infinity\n2e2\n")
      assert_holds xm::DComplex, [[1 + 2i, -3i]], xm::NArray.parse("1+2i, -3i", split1d: ",")
      assert_holds xm::Bit, [[1, 0]], xm::NArray.parse("true false")
      ["exit", "1+1", "pi", "3/4"].each { |text| assert_raise(ArgumentError) { xm::NArray.parse(text) } }
    end
  end

  test "joining fuses with the work around it" do
    array = Numo::DFloat.new(100_000).seq.tap { Strida.evaluate(_1) }
    assert_equal 1, Strida.explain((array + 1).concatenate(array * 2) - 3).size
  end
end

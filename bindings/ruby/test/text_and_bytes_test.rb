# frozen_string_literal: true

require_relative "test_helper"

# Iteration, printing, binary strings and Marshal.
class TextAndBytesTest < Test::Unit::TestCase
  include Strida::BothNamespaces

  # What Numo::NArray 0.9.2 writes for Int16[[1, -2]], and for its `to_network`.
  NUMO_DUMP = "\x04\bU:\x10Numo::Int16[\ti\x06[\ai\x06i\ai\x00I\"\t\x01\x00\xFE\xFF\x06:\x06EF".b.freeze
  NUMO_SWAPPED_DUMP = "\x04\bU:\x10Numo::Int16[\ti\x06[\ai\x06i\ai\x06I\"\t\x00\x01\xFF\xFE\x06:\x06EF".b.freeze

  test "iteration goes through a view in its own order" do
    array = xm::Int32[[1, 2], [3, 4]].transpose
    assert_equal [1, 3, 2, 4], array.each.to_a
    assert_equal [[1, 0, 0], [3, 0, 1], [2, 1, 0], [4, 1, 1]], array.each_with_index.to_a
    assert_array :Int32, [[0, 1], [1, 2]], array.map { _1 * 0.5 }
    mapped = array.map_with_index { |value, row, column| value + (10 * row) + column }
    assert_array :Int32, [[1, 4], [12, 15]], mapped
  end

  test "inspect" do
    assert_equal "#{xm}::DFloat#shape=[3]\n[1, 1e-07, nan]", xm::DFloat[1, 1e-7, nil].inspect
    assert_equal "#{xm}::SComplex(view)#shape=[1]\n[1-2.5i]", xm::SComplex[1 - 2.5i].view.inspect
    assert_equal "#{xm}::Bit#shape=[2,2,1]\n[[[1], \n  [1]], \n [[1], \n  [1]]]", xm::Bit.ones(2, 2, 1).inspect
    assert_equal "#{xm}::RObject#shape=[2]\n[nil, \"a\"]", xm::RObject[nil, "a"].inspect
    assert_equal "#{xm}::Int8#shape=[2,3](empty)", xm::Int8.new(2, 3).inspect
    assert_equal [%w[01 02]], xm::Int8[[1, 2]].format_to_a("%02d")
  end

  test "inspect is cut at its limits" do
    xm::NArray.inspect_rows = 2
    xm::NArray.inspect_cols = 16
    assert_equal "[[0, 1, 2, ...], \n [50, 51, ...], \n ...", xm::Int32.new(3, 50).seq.inspect.partition("\n").last
    xm::NArray.inspect_rows = xm::NArray.inspect_cols = nil
    assert_equal (0...1500).to_a, xm::Int32.new(30, 50).seq.inspect.scan(/\d+/).drop(3).map(&:to_i)
  ensure
    xm::NArray.inspect_rows = 20
    xm::NArray.inspect_cols = 80
  end

  test "binary strings" do
    assert_equal [1, 3, 2, 4].pack("f*"), xm::SFloat[[1, 2], [3, 4]].transpose.to_binary
    assert_equal "\x05\x01".b, xm::Bit[1, 0, 1, 0, 0, 0, 0, 0, 1].to_binary
    assert_array :Bit, [1, 0, 1], xm::Bit.from_binary("\x05", [3])
    assert_array :Int16, [7], xm::Int16.from_binary([7, 1].pack("sc"))
    array = xm::DFloat.zeros(3)
    assert_equal 16, array[[2, 0]].store_binary([9, 1.5, 2.5].pack("cdd"), 1)
    assert_array :DFloat, [2.5, 0.0, 1.5], array
    assert_raise(ArgumentError) { array.store_binary("\0" * 24, 1) }
    assert_raise(ArgumentError) { xm::DFloat.from_binary("\0" * 8, [2**40, 2**40]) }
    refute_respond_to xm::RObject[1], :to_binary
  end

  test "byte order" do
    swapped = xm::Int32[1, 2].to_network
    assert_equal [[1, 2].pack("N*"), true], [swapped.to_binary, swapped[0..].network_order?]
    assert_array :Int32, [1, 2], swapped.to_host
    assert_equal [1.0, 2.0].pack("f*").reverse, xm::SComplex[1 + 2i].swap_byte.to_binary
  end

  test "Marshal keeps every class, and reads Numo's data" do
    %i[Bit Int8 UInt64 SFloat DComplex RObject].each do |name|
      view = xm.const_get(name)[[1, 0, 1], [0, 0, 1]][true, [2, 0]]
      assert_array name, view.to_a, Marshal.load(Marshal.dump(view))
    end
    assert_equal [1, [1, 2], 0, [1, -2].pack("s<*")], xm::Int16[[1, -2]].marshal_dump
    [NUMO_DUMP, NUMO_SWAPPED_DUMP].each do |dump|
      assert_array :Int16, [[1, -2]], Marshal.load(dump.sub("Numo", xm.name)) # rubocop:disable Security/MarshalLoad
    end
  end

  test "bad marshalled data changes nothing" do
    array = xm::Int8[1, 2]
    [nil, [1, [2], 0], [2, [2], 0, "ab"], [1, [3], 0, "ab"], [1, [-1], 0, ""], [1, [2], nil, "ab"]].each do |record|
      assert_raise(ArgumentError, record.inspect) { array.marshal_load(record) }
    end
    assert_raise(ArgumentError) { xm::RObject[1].marshal_load([1, [2], 0, [1]]) }
    assert_array :Int8, [1, 2], array
  end
end

# frozen_string_literal: true

module Strida
  # What the methods that are built from other operations have in common.
  # @api private
  module Composing
    class << self
      # A new array of the class of `arrays`, from a block that takes a NativeArray for each and moves their elements
      # about, with zeros in any gaps. For RObject the block moves positions, and the objects follow.
      def rebuild(arrays)
        type = arrays.first.element_type
        return type.wrap(yield(arrays.map(&:to_native))) unless type.object?

        objects = [0]
        moved = yield(arrays.map { |array| positions(objects.size, array).tap { objects.concat(array.flat_values) } })
        type.from_values(moved.values([moved.size]).map { objects[_1] }, moved.shape)
      end

      # `axis` counted from the start. Numo's composed methods refuse a bad one with an ArgumentError.
      def axis(operation, axis, rank)
        return axis % rank if axis.is_a?(Integer) && axis.between?(-rank, rank - 1)

        raise ArgumentError, "#{operation}: #{axis.inspect} is not an axis of an array with #{rank}"
      end

      # A view of `array` with leading axes of length 1, up to `rank`.
      def with_rank(array, rank) = (rank - array.ndim).times.reduce(array) { |raised, _| raised.expand_dims(0) }

      private

      def positions(first, array)
        Native.reshape(Native.apply(:add, :int64, Native.arange(array.size, :int64, "cpu"), first), array.shape)
      end
    end
  end
end

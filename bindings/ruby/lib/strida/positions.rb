# frozen_string_literal: true

module Strida
  # Arithmetic on positions. The arrays are pending expressions, so most never reach memory.
  # @api private
  module Positions
    class << self
      # The strides of a contiguous array.
      def strides(shape) = shape.each_index.map { shape.drop(_1 + 1).reduce(1, :*) }

      # The distance of each element from the first. `lists` maps some axes to the indices that are picked along them.
      def offsets(shape, strides, device, lists = {})
        terms = shape.each_index.map do |axis|
          indices = lists[axis] || Native.arange(shape[axis], :int64, device)
          scaled(Native.reshape(indices, [indices.size] + ([1] * (shape.size - axis - 1))), strides[axis])
        end
        terms.reduce { Native.apply(:add, :int64, _1, _2) } || Native.full([], 0, :int64, device)
      end

      def multiply_add(indices, stride, sum) = Native.apply(:add, :int64, sum, scaled(indices, stride))

      # The dtype in which Numo returns positions in an array of this size.
      def dtype(size) = size < 2**31 ? :int32 : :int64

      private

      def scaled(indices, stride) = stride == 1 ? indices : Native.apply(:multiply, :int64, indices, stride)
    end
  end
end

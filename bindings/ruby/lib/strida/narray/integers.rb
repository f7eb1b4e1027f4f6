# frozen_string_literal: true

module Strida
  class NArray
    # Operations on the bits of integers.
    module Bitwise
      def &(other) = element_type.upcast(other).binary(:bitwise_and, self, other)
      def |(other) = element_type.upcast(other).binary(:bitwise_or, self, other)
      def ^(other) = element_type.upcast(other).binary(:bitwise_xor, self, other)
      def <<(other) = element_type.upcast(other).binary(:bitwise_left_shift, self, other)
      def >>(other) = element_type.upcast(other).binary(:bitwise_right_shift, self, other)
      def ~ = element_type.unary(:bitwise_invert, self)
    end

    # For the integer classes.
    module Integers
      def floor = view
      alias ceil floor
      alias round floor
      alias trunc floor
      alias rint floor

      # How often each of 0, 1, 2 ... occurs along the last axis, or the sum of its weights.
      def bincount(weights = nil, minlength: 0)
        raise DimensionError, "bincount needs an axis" if ndim.zero?

        lowest, highest = empty? ? [0, -1] : Native.extremes(to_native)
        raise ArgumentError, "bincount takes no negative element, but got #{lowest}" if lowest.negative?

        bins = [highest + 1, minlength].max
        counts = Native.bincount(*binned_rows(bins, weights), shape[0...-1].reduce(bins, :*))
        wrap(Native.cast(Native.reshape(counts, shape[0...-1] << bins), count_dtype(weights)))
      end

      private

      # Each row counts into bins of its own.
      def binned_rows(bins, weights)
        first_bins = Positions.offsets(shape, Positions.strides(shape[0...-1] << bins)[0...-1] << 0, device)
        weights &&= Native.broadcast(element_type.sibling(:float64).cast(weights).to_native, shape)
        [Native.apply(:add, :int64, to_native, first_bins), weights].map { _1 && Native.reshape(_1, [size]) }
      end

      def count_dtype(weights)
        return size < 2**32 ? :uint32 : :uint64 unless weights

        weights.is_a?(NArray) && weights.element_type.dtype == :float32 ? :float32 : :float64
      end
    end
  end
end

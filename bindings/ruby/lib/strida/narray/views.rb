# frozen_string_literal: true

module Strida
  class NArray
    # Other shapes and orders of the same elements. All but `reshape` give views.
    module Views
      def view = rearranged { Native.subscript(_1, []) }

      def flatten = new_view(shared_elements.flat)

      # A copy in another shape. One length may be nil or true, to be inferred.
      def reshape(*lengths) = dup.reshape!(*lengths)

      # Changes the shape of this array, which must be contiguous.
      def reshape!(*lengths)
        raise OperationError, "reshape! needs a contiguous array; use reshape" unless contiguous?

        shape = inferred_shape(lengths.flatten)
        return adopt(Unallocated.new(shape, device), nil, @flags) if @elements.instance_of?(Unallocated)

        adopt(shared_elements.rearrange { Native.reshape(_1, shape) }, @base, @flags)
      end

      # Reverses the order of the axes, or puts the given ones in that order, in the places that they had.
      def transpose(*axes)
        return rearranged { Native.permute(_1, (0...ndim).to_a.reverse) } if axes.empty?

        moved = axes.flatten.flat_map { _1.is_a?(Range) ? Reduction.axes([_1], ndim) : check_axis(_1) }
        raise ArgumentError, "transpose got the same axis twice in #{axes}" if moved.uniq.size < moved.size

        places = moved.sort.zip(moved).to_h
        rearranged { |native| Native.permute(native, Array.new(ndim) { places.fetch(_1, _1) }) }
      end

      def swapaxes(first, second) = transpose(*[check_axis(first), check_axis(second)].uniq.sort.reverse)

      # Adds an axis of length 1 at this place of the result.
      def expand_dims(axis)
        entries = ([true] * check_axis(axis, ndim + 1)) << nil
        rearranged { Native.subscript(_1, entries) }
      end

      # Reverses the elements along the given axes, or along all.
      def reverse(*axes, axis: nil)
        chosen = Reduction.axes([*axes, *[axis].compact], ndim)
        rearranged { Native.flip(_1, chosen.empty? ? nil : chosen) }
      end

      # A diagonal over two axes, by default the last two, as a new last axis. Those above the main one are positive.
      def diagonal(offset = nil, axes = nil)
        offset, axes = axes, offset if offset.is_a?(Array)
        pair = diagonal_axes(axes || [-2, -1])
        corner = ([true] * (ndim - 2)) + diagonal_square(offset || 0, *shape.values_at(*pair))
        rearranged do |native|
          square = Native.subscript(Native.permute(native, ((0...ndim).to_a - pair) + pair), corner)
          *outer, down, across = square.strides
          Native.as_strided(square, square.shape[0...-1], [*outer, down + across])
        end
      end

      private

      # The view that the block makes of a NativeArray of this shape.
      def rearranged(&) = new_view(shared_elements.rearrange(&))

      def inferred_shape(lengths)
        raise ArgumentError, "reshape needs a shape" if lengths.empty?

        unknown = lengths.map { _1.nil? || _1.equal?(true) }
        shape = checked_shape(lengths.zip(unknown).map { |length, inferred| inferred ? 1 : length })
        known = shape.reduce(:*)
        shape[unknown.index(true)] = size / known if unknown.one? && known.positive?
        return shape if shape.reduce(:*) == size && unknown.count(true) <= 1

        raise ArgumentError, "cannot reshape #{self.shape} to #{lengths.inspect}"
      end

      def diagonal_axes(axes)
        raise DimensionError, "diagonal needs two axes, but the shape is #{shape}" if ndim < 2

        pair = axes.map { check_axis(_1) }
        return pair if pair.size == 2 && pair.uniq == pair

        raise ArgumentError, "diagonal takes two different axes, but got #{axes}"
      end

      def diagonal_square(offset, rows, columns)
        check_offset(offset, rows, columns)
        top = [-offset, 0].max
        left = [offset, 0].max
        length = [rows - top, columns - left].min
        [[top, length, 1], [left, length, 1]]
      end

      def check_offset(offset, rows, columns)
        return if offset > -rows && offset < columns

        raise ArgumentError, "diagonal #{offset} is outside a matrix of #{rows} by #{columns}"
      end
    end

    include Views
  end
end

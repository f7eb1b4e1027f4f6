# frozen_string_literal: true

require_relative "../composing"

module Strida
  class NArray
    # The class methods that join arrays, numbers and nested Arrays. Those of NArray itself infer a class.
    module Stacking
      # Joins along an axis. Arrays of lower rank get leading axes of length 1.
      def concatenate(arrays, axis: 0)
        parts = joinable(arrays)
        rank = [*parts.map(&:ndim), 1].max
        axis = Composing.axis(:concatenate, axis, rank)
        Composing.rebuild(parts.map { Composing.with_rank(_1, rank) }) { Native.concat(_1, axis) }
      end

      # Joins along the first axis, with vectors as rows.
      def vstack(arrays) = concatenate(joinable(arrays).map { Composing.with_rank(_1, 2) })

      # Joins along the second axis, or end to end if all are vectors.
      def hstack(arrays)
        parts = joinable(arrays)
        concatenate(parts, axis: parts.any? { _1.ndim > 1 } ? 1 : 0)
      end

      # Joins along the third axis, with vectors as rows.
      def dstack(arrays)
        concatenate(joinable(arrays).map { _1.ndim > 2 ? _1 : Composing.with_rank(_1, 2).expand_dims(2) }, axis: 2)
      end

      # Joins along the second axis, with vectors as columns.
      def column_stack(arrays)
        concatenate(joinable(arrays).map { _1.ndim > 1 ? _1 : Composing.with_rank(_1, 1).expand_dims(1) }, axis: 1)
      end

      private

      def joinable(arrays)
        raise TypeError, "concatenate: expected an Array of arrays, but got #{arrays.class}" unless arrays.is_a?(Array)
        raise ArgumentError, "concatenate: there are no arrays to join" if arrays.empty?

        strangers = arrays.grep_v(NArray).grep_v(Numeric).grep_v(Array).grep_v(Range)
        raise TypeError, "concatenate: cannot join a #{strangers.first.class}" unless strangers.empty?

        type = abstract? ? array_type(arrays) : self
        arrays.map { type.cast(_1) }
      end
    end

    # Joining others to an array, in its class, and cutting it into views.
    module Joining
      def concatenate(*others, axis: 0)
        joined = self.class.concatenate([self, *others], axis: Composing.axis(:concatenate, axis, ndim) - ndim)
        raise ShapeError, "concatenate: cannot join #{joined.ndim} axes to shape #{shape}" if joined.ndim > ndim

        joined
      end

      # A new array with `other` at the end of an axis. Without one, both are flattened.
      def append(other, axis: nil)
        other = self.class.cast(other)
        return flatten.concatenate(other.flatten) unless axis
        raise DimensionError, "append: shapes #{shape} and #{other.shape} differ in rank" unless other.ndim == ndim

        concatenate(other, axis:)
      end

      # Views of consecutive pieces: so many, the first ones longer if need be, or cut before each position of a list.
      def split(cuts, axis: 0)
        axis = Composing.axis(:split, axis, ndim)
        [0, *cut_positions(cuts, shape[axis]), shape[axis]].each_cons(2).map { |start, stop| part(axis, start, stop) }
      end

      def vsplit(cuts) = split(cuts, axis: 0)
      def hsplit(cuts) = split(cuts, axis: 1)
      def dsplit(cuts) = split(cuts, axis: 2)

      # Yields what each position along an axis selects.
      def each_over_axis(axis = 0)
        return enum_for(:each_over_axis, axis) unless block_given?

        array = Composing.with_rank(self, 1)
        axis = Composing.axis(:each_over_axis, axis, array.ndim)
        array.shape[axis].times { yield array[*[true] * axis, _1, false] }
        self
      end

      protected

      # A view of the positions from `start` up to `stop` along an axis, which may be none.
      def part(axis, start, stop)
        rearranged { Native.subscript(_1, ([true] * axis) << [start, [stop - start, 0].max, 1]) }
      end

      private

      def cut_positions(cuts, length)
        case cuts
        when Integer then even_cuts(cuts, length)
        when Array, NArray then cuts.to_a.map { Indices.from_end(Integer(_1), length).clamp(0, length) }
        else raise TypeError, "split: expected a number of pieces or a list of positions, but got #{cuts.class}"
        end
      end

      def even_cuts(pieces, length)
        raise ArgumentError, "split: the number of pieces must be positive, but is #{pieces}" unless pieces.positive?

        shortest, longer = length.divmod(pieces)
        (1...pieces).map { (_1 * shortest) + [_1, longer].min }
      end
    end

    extend Stacking
    include Joining
  end
end

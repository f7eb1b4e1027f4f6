# frozen_string_literal: true

require_relative "../composing"

module Strida
  class NArray
    # Turning an array over, which gives views, and adding, removing or repeating elements, which gives new arrays.
    # Where an axis is optional, the array is flattened without one.
    module Arranging
      def fliplr = reverse(1)
      def flipud = reverse(0)

      # Quarter turns that take the first of two axes towards the second.
      def rot90(turns = 1, axes = [0, 1])
        from, to = plane = axes.map { check_axis(_1) }
        raise ArgumentError, "rot90: expected two different axes, but got #{axes}" unless plane.size == 2 && from != to

        (Integer(turns) % 4).times.reduce(view) { |turned, _| turned.reverse(to).swapaxes(from, to) }
      end

      # Puts `values` before a position, or before each of a list. As in Array#insert, -1 is the end.
      def insert(positions, values, axis: nil)
        values = self.class.cast(values)
        return flatten.insert(positions, values.flatten, axis: 0) unless axis

        axis = Composing.axis(:insert, axis, ndim)
        Composing.rebuild([self, values]) do |own, added|
          Native.insert(own, insertion_places(positions, shape[axis] + 1), added, axis)
        end
      end

      # Leaves out a position, or those of a Range, a list or a mask.
      def delete(positions, axis = nil)
        return flatten.delete(positions, 0) unless axis

        axis = Composing.axis(:delete, axis, ndim)
        places = Indices.list(positions.is_a?(Integer) ? [positions] : positions, shape[axis], device)
        Composing.rebuild([self]) { |(own)| Native.delete(own, places, axis) }
      end

      # The whole array repeated along each of its last axes, or along new first ones.
      def tile(*counts)
        check_counts(:tile, counts, 1)
        Composing.rebuild([self]) { |(own)| Native.tile(own, counts) }
      end

      # Each element repeated in a row: `counts` times, or as often as its entry in a list says.
      def repeat(counts, axis: nil)
        return flatten.repeat(counts, axis: 0) unless axis

        axis = Composing.axis(:repeat, axis, ndim)
        counts = repetitions(counts, shape[axis])
        Composing.rebuild([self]) { |(own)| Native.repeat(own, counts, axis) }
      end

      private

      def insertion_places(positions, places)
        return Indices.list(positions, places, device) unless positions.is_a?(Integer)
        return positions % places if positions.between?(-places, places - 1)

        raise IndexError, "insert: position #{positions} is out of range for size #{places - 1}"
      end

      def repetitions(counts, length)
        return check_counts(:repeat, [counts], 1).first unless counts.respond_to?(:to_a)

        counts = check_counts(:repeat, counts.to_a, 0)
        raise ArgumentError, "repeat: got #{counts.size} counts for #{length} elements" unless counts.size == length

        Native.from_list(counts, [length], :int64, device)
      end

      def check_counts(operation, counts, least)
        wrong = counts.reject { _1.is_a?(Integer) && _1 >= least }
        return counts if wrong.empty?

        raise ArgumentError, "#{operation}: a count must be an Integer from #{least} up, but got #{wrong.first.inspect}"
      end
    end

    include Arranging
  end
end

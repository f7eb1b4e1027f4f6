# frozen_string_literal: true

require_relative "positions"

module Strida
  # Reads the Ranges and the lists of a subscript.
  # @api private
  module Indices
    class << self
      # `[start, count, step]` for a Range, a Range with a step, or a Range's `each`, over an axis of `length`.
      def run(range, length)
        first, last, step, exclusive = parts_of(range)
        rising = step.positive?
        start = from_end(first || (rising ? 0 : -1), length)
        stop = from_end(last || (rising ? -1 : 0), length)
        stop -= step <=> 0 if exclusive && last
        unless start >= 0 && start < length && stop >= 0 && stop < length
          raise RangeError, "#{range.inspect} is out of range for size #{length}"
        end

        [start, [((stop - start) / step) + 1, 0].max, step]
      end

      # A snapshot of an index list as int64 on `device`, with every index in range and counted from the start.
      def list(list, length, device)
        case list
        when Array then from_array(list, length, device)
        when NArray::Objects then from_array(list.to_a, length, device)
        when NArray then from_native(list.to_native, length, device)
        when Range, Enumerator
          start, count, step = run(list, length)
          Positions.multiply_add(Native.arange(count, :int64, device), step, start)
        else raise IndexError, "#{list.inspect} is not a list of indices"
        end
      end

      def from_end(position, length) = position.negative? ? position + length : position

      private

      def parts_of(range)
        case range
        when Range then [whole(range.begin), whole(range.end), 1, range.exclude_end?]
        when Enumerator::ArithmeticSequence
          raise ArgumentError, "the step of #{range.inspect} is less than 1" if range.step.to_i.zero?

          [whole(range.begin), whole(range.end), range.step.to_i, range.exclude_end?]
        else parts_of_enumerator(range)
        end
      end

      # Ruby shows an Enumerator's receiver nowhere but in its description.
      def parts_of_enumerator(enumerator)
        match = /: (-?\d+)(\.\.\.?)(-?\d+)?:each>\z/.match(enumerator.inspect)
        raise TypeError, "#{enumerator.inspect} does not enumerate a Range" unless match

        [match[1].to_i, match[3]&.to_i, 1, match[2] == "..."]
      end

      def whole(bound)
        return bound if bound.nil? || bound.is_a?(Integer)
        raise TypeError, "a Range of indices takes numbers, but got #{bound.inspect}" unless bound.is_a?(Numeric)

        bound.to_i
      end

      def from_array(list, length, device)
        return from_nested(NestedArray.new(list), length, device) unless list.all?(Integer)

        list = list.map { from_end(_1, length) } if list.any? && check_range(*list.minmax, length).negative?
        Native.from_list(list, [list.size], :int64, device)
      end

      def from_nested(nested, length, device)
        from_native(Native.from_list(nested.to_objects(nested.shape), nested.shape, :int64, "cpu"), length, device)
      end

      # Checking the indices waits for their device.
      def from_native(native, length, device)
        return positions_of_ones(native, length, device) if native.dtype == :bool

        indices = Native.cast(native, :int64, device)
        return indices if native.size.zero?

        lowest = check_range(*Native.extremes(native.dtype == :uint64 ? native : indices), length)
        lowest.negative? ? Native.apply(:remainder, nil, indices, length) : indices
      end

      def positions_of_ones(bits, length, device)
        raise IndexError, "a Bit of shape #{bits.shape} cannot index an axis of #{length}" if bits.shape != [length]

        Native.cast(Native.flatnonzero(bits), :int64, device)
      end

      # Returns `low`.
      def check_range(low, high, length)
        return low if low >= -length && high < length

        raise IndexError, "index #{high < length ? low : high} is out of range for size #{length}"
      end
    end
  end
end

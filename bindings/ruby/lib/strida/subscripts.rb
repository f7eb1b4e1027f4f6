# frozen_string_literal: true

require_relative "positions"

module Strida
  # Turns Numo's subscripts into a view.
  # @api private
  class Subscripts
    NEW_AXIS = %i[new -].freeze
    ELLIPSIS = [false, :rest, :~].freeze
    MARKS = %i[sum + reduce].freeze
    private_constant :NEW_AXIS, :ELLIPSIS, :MARKS

    class << self
      # `[start, count, step]` for a Range, a Range with a step, or a Range's `each`, over an axis of `length`.
      def run(range, length)
        first, last, step, exclusive = parts_of(range)
        start = from_end(first || (step.positive? ? 0 : -1), length)
        stop = from_end(last || (step.positive? ? -1 : 0), length)
        stop -= step <=> 0 if exclusive && last
        unless start.between?(0, length - 1) && stop.between?(0, length - 1)
          raise RangeError, "#{range.inspect} is out of range for size #{length}"
        end

        [start, [((stop - start) / step) + 1, 0].max, step]
      end

      # A snapshot of an index list as int64 on `device`, with every index in range and counted from the start.
      def indices(list, length, device)
        case list
        when NArray::Objects then indices(list.to_a, length, device)
        when NArray then from_native(list.to_native, length, device)
        when Array then from_list(list, length, device)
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
          raise ArgumentError, "the step of #{range.inspect} is not a whole number" if range.step.to_i.zero?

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

      def whole(bound) = bound && Integer(NArray.number(bound))

      def from_list(list, length, device)
        return from_nested(NestedArray.new(list), length, device) unless list.all?(Integer)

        low, high = list.minmax
        return Native.full([0], 0, :int64, device) unless low

        check_range(low, high, length)
        Native.from_list(low.negative? ? list.map { from_end(_1, length) } : list, [list.size], :int64, device)
      end

      def from_nested(nested, length, device)
        from_native(Native.from_list(nested.to_objects(nested.shape), nested.shape, :int64, "cpu"), length, device)
      end

      # Checking the indices waits for their device.
      def from_native(native, length, device)
        return positions_of_ones(native, length, device) if native.dtype == :bool

        native = Native.cast(native, :int64) unless native.dtype == :uint64
        check_extremes(native, length) unless native.size.zero?
        native = Native.cast(native, :int64, device)
        Native.apply(:where, nil, Native.apply(:less, nil, native, 0), Native.apply(:add, nil, native, length), native)
      end

      def positions_of_ones(bits, length, device)
        raise IndexError, "a Bit of shape #{bits.shape} cannot index an axis of #{length}" if bits.shape != [length]

        Native.cast(Native.flatnonzero(bits), :int64, device)
      end

      def check_extremes(native, length)
        check_range(*Native.stack([Native.choose(:min, native), Native.choose(:max, native)], 0).values([2]), length)
      end

      def check_range(low, high, length)
        return if low >= -length && high < length

        raise IndexError, "index #{high < length ? low : high} is out of range for size #{length}"
      end
    end

    # The view, and a bit for each of its axes that is marked for the next reduction.
    attr_reader :elements, :marks

    # With `keep`, an axis that an integer indexes stays, with length 1.
    def initialize(elements, subscripts, keep: false)
      @keep = keep
      @entries = []
      @lists = {}
      @marks = @rank = 0
      subscripts = subscripts.map { _1.is_a?(NArray) && _1.ndim.zero? ? _1.to_i : _1 }
      @range_error = subscripts.all?(Numeric) && !keep ? IndexError : RangeError
      @elements = elements
      parse(spell_out(subscripts))
    end

    private

    # One subscript for each axis, besides those that add one.
    def spell_out(subscripts)
      added = subscripts.count { _1.is_a?(Symbol) && NEW_AXIS.include?(_1) }
      ellipses = subscripts.each_index.select { ellipsis?(subscripts[_1]) }
      missing = @elements.ndim + added + ellipses.size - subscripts.size
      return subscripts.dup.tap { _1[ellipses[0], 1] = [true] * missing } if ellipses.one? && missing >= 0
      return subscripts if ellipses.empty? && missing.zero?
      return flat_subscripts(subscripts[0]) if subscripts.size == 1 && added.zero?

      raise IndexError, "#{subscripts.size} subscripts, #{ellipses.size} of them :rest, do not fit #{@elements.shape}"
    end

    def ellipsis?(subscript) = !subscript.is_a?(NArray) && ELLIPSIS.include?(subscript)

    def flat_subscripts(subscript)
      if subscript.is_a?(Integer) && !@keep
        rest = position(subscript, @elements.size)
        return @elements.shape.reverse.map { |length| (rest % length).tap { rest /= length } }.reverse
      end
      @elements = @elements.flat
      [subscript]
    end

    def parse(subscripts)
      @only = subscripts.size == 1
      lengths = @elements.shape.dup
      subscripts.each do |subscript|
        entry = subscript.is_a?(Symbol) && NEW_AXIS.include?(subscript) ? nil : entry_for(subscript, lengths.shift)
        @entries << entry
        @rank += 1 unless entry.is_a?(Integer)
      end
      @elements = @elements.rearrange { Native.subscript(_1, @entries) }
      @elements = @elements.pick(@lists) unless @lists.empty?
    end

    def entry_for(subscript, length)
      case subscript
      when true, nil, :*, :all then true
      when Integer, Float then @keep ? [position(subscript, length), 1, 1] : position(subscript, length)
      when Range, Enumerator then Subscripts.run(subscript, length)
      when Array, NArray then add_list(subscript, length)
      when :reverse then [length - 1, length, -1]
      when *MARKS then true.tap { @marks |= 1 << @rank }
      else raise IndexError, "#{subscript.inspect} is not a subscript"
      end
    end

    def position(number, length)
      position = Subscripts.from_end(number.to_i, length)
      raise @range_error, "index #{number} is out of range for size #{length}" unless position.between?(0, length - 1)

      position
    end

    def add_list(list, length)
      indices = @lists[@rank] = Subscripts.indices(list, length, @elements.device)
      raise IndexError, "an index list for one axis must be 1-d, but has shape #{indices.shape}" unless @only || indices.ndim == 1

      true
    end
  end
end

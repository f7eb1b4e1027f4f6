# frozen_string_literal: true

require_relative "positions"

module Strida
  # An array and the options of a reduction over it, with a method for each thing that can be computed.
  # @api private
  class Reduction
    MISSING = Complex(Float::NAN, Float::NAN)
    SKIPPING_NAN = %i[sum prod mean var min max median cumsum cumprod].to_h { [_1, :"nan#{_1}"] }.freeze
    private_constant :MISSING, :SKIPPING_NAN

    # The axes, in order and counted from the start, that Integers, Ranges and Arrays of them name.
    def self.axes(given, rank)
      given.flatten.flat_map do |axis|
        next axis % rank if axis.is_a?(Integer) && axis.between?(-rank, rank - 1)
        unless axis.is_a?(Range) || axis.is_a?(Enumerator::ArithmeticSequence)
          raise NArray::DimensionError, "#{axis.inspect} is not an axis of an array with #{rank}"
        end

        start, count, step = Indices.run(axis, rank)
        Array.new(count) { start + (_1 * step) }
      end.uniq.sort
    end

    def initialize(array, *axes, axis: nil, keepdims: false, nan: false)
      @array = array
      @type = array.element_type
      @shape = array.shape
      @keepdims = keepdims
      @nan = nan
      raise ArgumentError, "give axes as arguments or as axis:, but not both" if axis && !axes.empty?
      raise NArray::ShapeError, "cannot reduce an empty array, of shape #{@shape}" if @shape.include?(0)

      @axes = chosen_axes(axis ? [axis] : axes)
    end

    # :sum or :prod.
    def total(name, widen: true)
      finish(Native.total(skipping_if(@nan, name), native, @axes, @keepdims, widen ? nil : @type.dtype))
    end

    # Dividing a complex sum by the count would round twice.
    def mean
      return total(:mean) unless @type.complex?

      values = native
      values = Native.apply(:where, nil, Native.apply(:isnan, nil, values), MISSING, values) if @nan
      parts = %i[real imag].map { Native.apply(_1, nil, values) }
      finish(@type.join_parts(*parts.map { Native.total(skipping_if(@nan, :mean), _1, @axes, @keepdims) }))
    end

    def var = finish(variance)

    def stddev = finish(Native.apply(:sqrt, nil, variance))

    def rms
      magnitudes = @type.complex? ? Native.apply(:abs, nil, native) : native
      squares = Native.apply(:square, @type.inexact? ? nil : :float64, magnitudes)
      finish(Native.apply(:sqrt, nil, Native.total(skipping_if(@nan, :mean), squares, @axes, @keepdims)))
    end

    # Adds halves of each row until one element is left, and keeps what each addition rounds away.
    def compensated_sum
      sums = @type.wrap(Native.copy(rows))
      sums[sums.isnan] = 0 if @nan
      errors = sums.new_zeros
      sums, errors = fold(sums, errors) while sums.shape.last > 1
      corrected = Native.apply(:where, nil, sums.isfinite.to_native, (sums + errors).to_native, sums.to_native)
      finish(Native.reshape(corrected, result_shape))
    end

    # :all or :any.
    def truth(name) = @type.wrap(Native.choose(name, native, @axes, @keepdims))

    # :min or :max.
    def extreme(name) = finish(native_extreme(name))

    def ptp = finish(Native.apply(:subtract, nil, native_extreme(:max), native_extreme(:min)))

    # The place of the :min or the :max among the elements that are reduced together.
    def index(name) = finish(positions(Native.reshape(search(name), result_shape)))

    # Its place in the whole array.
    def flat_index(name)
      places = flat(Native.reshape(search(name), kept_shape << 1))
      finish(positions(Native.reshape(places, result_shape)))
    end

    def median
      return finish(Native.choose(skipping_if(!@nan, :median), native, @axes, @keepdims)) if @type.inexact?

      sorted = Native.sort(rows, -1)
      lower, upper = [(row_length - 1) / 2, row_length / 2].map { Native.subscript(sorted, ([true] * kept.size) << _1) }
      finish(Native.reshape(row_length.odd? ? Native.copy(lower) : midpoint(lower, upper), result_shape))
    end

    def sort = @type.wrap(unrowed(Native.sort(rows, -1)))

    def sort_index = @array.class.wrap(positions(unrowed(flat(Native.argsort(rows, -1)))))

    # :cumsum or :cumprod. With `nan`, Numo still gives NaN until the first number.
    def scan(name)
      values = rows
      totals = Native.scan(skipping_if(@nan, name), values, -1, @type.dtype)
      if @nan && @type.inexact?
        seen = Native.scan(:cumsum, Native.apply(:equal, nil, values, values), -1)
        totals = Native.apply(:where, nil, seen, totals, values)
      end
      @type.wrap(unrowed(totals))
    end

    private

    def chosen_axes(given)
      rank = @shape.size
      return [given[0] % rank] if given.size == 1 && given[0].is_a?(Integer) && given[0] < rank && given[0] >= -rank

      axes = given.empty? ? @array.marked_axes : Reduction.axes(given, rank)
      axes.empty? ? Array.new(rank) { _1 } : axes
    end

    def native = @native ||= @array.to_native

    def finish(result) = @type.sibling(result.dtype).result(result)

    def skipping_if(condition, name) = condition && @type.inexact? ? SKIPPING_NAN[name] : name

    def variance = Native.spread(skipping_if(@nan, :var), native, @axes, @keepdims)

    def native_extreme(name) = Native.choose(skipping_if(!@nan, name), native, @axes, @keepdims)

    def kept = @kept ||= (0...@shape.size).to_a - @axes
    def kept_shape = @shape.values_at(*kept)
    def row_length = @shape.values_at(*@axes).reduce(1, :*)
    def result_shape = @keepdims ? @shape.dup.tap { |shape| @axes.each { shape[_1] = 1 } } : kept_shape

    # The elements with the reduced axes merged into a last one.
    def rows(values = native)
      return values if @axes == [@shape.size - 1]

      Native.reshape(Native.permute(values, kept + @axes), kept_shape << row_length)
    end

    def unrowed(rows)
      order = kept + @axes
      Native.permute(Native.reshape(rows, @shape.values_at(*order)), order.each_index.map { order.index(_1) })
    end

    def positions(indices) = Native.cast(indices, Positions.dtype(@array.size))

    # Skipping NaN takes three reductions, which share one pass. NaN first becomes the worst value there is; if that
    # then wins, the row holds nothing else, and its first number is the answer.
    def search(name)
      values = rows
      return Native.search(:"arg#{name}", values, -1) if @nan || !@type.inexact?

      worst = name == :max ? -Float::INFINITY : Float::INFINITY
      present = Native.apply(:equal, nil, values, values)
      cleaned = Native.apply(:where, nil, present, values, worst)
      hopeless = Native.apply(:equal, nil, Native.choose(name, cleaned, -1), worst)
      best = Native.search(:"arg#{name}", cleaned, -1)
      Native.apply(:where, nil, hopeless, Native.search(:argmax, present, -1), best)
    end

    # Turns places within `rows` into places in the whole array.
    def flat(places)
      return places if kept.empty?

      strides = Positions.strides(@shape)
      sum = Native.reshape(Positions.offsets(kept_shape, strides.values_at(*kept), places.device), kept_shape << 1)
      @axes.drop(1).reverse_each do |axis|
        sum = Positions.multiply_add(Native.apply(:remainder, nil, places, @shape[axis]), strides[axis], sum)
        places = Native.apply(:floor_divide, nil, places, @shape[axis])
      end
      Positions.multiply_add(places, strides[@axes.first], sum)
    end

    def midpoint(lower, upper)
      wide = @type.unsigned? ? :uint64 : :int64
      Native.cast(Native.apply(:trunc_divide, wide, Native.apply(:add, wide, lower, upper), 2), @type.dtype)
    end

    def fold(sums, errors)
      (left, right), (left_errors, right_errors) = [sums, errors].map { halves(_1) }
      sums = left + right
      right_part = sums - left
      [sums, left_errors + right_errors + ((left - (sums - right_part)) + (right - right_part))]
    end

    def halves(array)
      *outer, length = array.shape
      half = (length + 1) / 2
      right = array.class.zeros(*outer, half)
      right[false, 0...(length - half)] = array[false, half..]
      [array[false, 0...half], right]
    end
  end
end

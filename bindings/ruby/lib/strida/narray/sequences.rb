# frozen_string_literal: true

module Strida
  class NArray
    # Fills that follow a rule. Each changes the receiver and returns it.
    module Sequences
      # `start`, `start + step` and so on, through the elements in order.
      def seq(start = nil, step = nil) = store(progression(start || 0, step || 1))
      alias indgen seq

      # `base` raised to each power of such a sequence.
      def logseq(start, step, base = nil) = store((base || 10)**progression(start, step))

      # `value` on one diagonal of the last two axes, and zeros elsewhere.
      def eye(value = 1, offset = 0)
        raise DimensionError, "eye needs two axes, but the shape is #{shape}" if ndim < 2

        matrix = shape.last(2)
        check_offset(offset, *matrix)
        return fill(0).tap { diagonal(offset).fill(value) } if element_type.object?

        on_diagonal = Native.apply(:equal, nil, Positions.offsets(matrix, [-1, 1], device), offset)
        overwrite(Native.apply(:where, nil, on_diagonal, element_type.element(value), 0))
      end

      # Uniform values from `low` up to `high`: `rand(high)` or `rand(low, high)`. Integers need `high`.
      def rand(low = nil, high = nil)
        return rand(0, low) if low && high.nil?
        return draw_integers(low, high) if element_type.integer?

        low = element_type.element(low || 0)
        high = element_type.element(high || (element_type.complex? ? Complex(1, 1) : 1))
        draw_parts { |part, dtype| draw(:uniform, dtype, low.public_send(part), high.public_send(part)) }
      end

      # Normal values. Each part of a complex one has the deviation `sigma`.
      def rand_norm(mean = nil, sigma = nil)
        raise CastError, "rand_norm needs a floating-point class, but got #{self.class}" unless element_type.inexact?

        mean = element_type.element(mean || 0)
        draw_parts { |part, dtype| (draw(:normal, dtype) * NArray.number(sigma || 1)) + mean.public_send(part) }
      end

      private

      # As in Numo, the terms are computed in double precision. Whole numbers are exact.
      def progression(start, step)
        start, step = [start, step].map { element_type.integer? ? NArray.number(_1) : element_type.element(_1) }
        (counts([start, step].all?(Integer)) * step) + start
      end

      def counts(whole)
        return element_type.from_values((0...size).to_a, shape) if element_type.object?

        wide = element_type.unsigned? ? :uint64 : :int64
        wrap(Native.reshape(Native.arange(size, whole ? wide : :float64, device), shape))
      end

      def draw(distribution, dtype, *parameters)
        wrap(Native.public_send(distribution, self.class.namespace.random_stream, shape, dtype, device, *parameters))
      end

      def draw_integers(low, high)
        raise ArgumentError, "rand needs an upper limit for #{self.class}" unless high

        low, high = [low || 0, high].map { Integer(NArray.number(_1)) }
        raise ArgumentError, "rand needs high above low, but got #{low} and #{high}" unless high > low

        store(draw(:integers, element_type.dtype, low, high))
      end

      def draw_parts
        dtype = %i[float32 complex64].include?(element_type.dtype) ? :float32 : :float64
        store(element_type.complex? ? from_parts(yield(:real, dtype), yield(:imag, dtype)) : yield(:real, dtype))
      end
    end
  end
end

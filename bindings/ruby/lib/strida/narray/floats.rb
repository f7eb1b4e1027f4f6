# frozen_string_literal: true

module Strida
  class NArray
    # For real and complex floating-point numbers, and for RObject.
    module Floats
      def floor = each_part(:floor)
      def ceil = each_part(:ceil)
      def trunc = each_part(:trunc)

      # Halves go away from zero.
      def round = each_part(:round_half_away)

      # Halves go to the even neighbour.
      def rint = each_part(:rint)

      def isnan = element_type.mixed(:isnan, self)
      def isinf = element_type.mixed(:isinf, self)
      def isfinite = element_type.mixed(:isfinite, self)
      def isposinf = eq(Float::INFINITY)
      def isneginf = eq(-Float::INFINITY)

      # Whether the two differ by no more than rounding would explain.
      def nearly_eq(other)
        type = element_type.upcast(other)
        return eq(other) if type.object?

        left, right = [self, other].map { type.cast(_1).unflagged }
        (left - right).abs <= (left.abs + right.abs) * (2 * type.array_class::EPSILON)
      end

      # The sum, with the error of each addition carried along.
      def kahan_sum(...) = reduction(...).compensated_sum

      private

      def each_part(function) = element_type.unary(function, self)
    end

    # For SFloat and DFloat.
    module RealFloats
      def copysign(other) = element_type.upcast(other).binary(:copysign, self, other)
      def signbit = element_type.mixed(:signbit, self)

      # The fractional parts and the whole parts.
      def modf = Native.modf(to_native).map { wrap(_1) }
    end

    # For SComplex and DComplex. Rounding and `sign` treat each part by itself.
    module Complexes
      def real = wrap(Native.copy(Native.apply(:real, nil, to_native)))
      def imag = wrap(Native.copy(Native.apply(:imag, nil, to_native)))
      def conj = element_type.unary(:conj, self)

      def arg = wrap(Native.angle(to_native))
      alias angle arg

      # Each element times i.
      def im = into_inplace(from_parts(-imag, real))

      def sign = each_part(:sign)
      def isposinf = real.isposinf | imag.isposinf
      def isneginf = real.isneginf | imag.isneginf

      def copysign(other)
        signs = element_type.cast(other)
        into_inplace(from_parts(real.copysign(signs.real), imag.copysign(signs.imag)))
      end

      def real=(value)
        store(from_parts(allocate.real.store(value), imag))
      end
      alias set_real real=

      def imag=(value)
        store(from_parts(allocate.real, imag.store(value)))
      end
      alias set_imag imag=

      private

      def each_part(function) = into_inplace(from_parts(*[real, imag].map { _1.element_type.unary(function, _1) }))

      def from_parts(real, imag) = wrap(element_type.join_parts(real.to_native, imag.to_native))

      # Numo reverses an element as a whole, so that its parts change places.
      def reversed_bytes = Native.byteswap(element_type.join_parts(imag.to_native, real.to_native))
    end

    # For RObject, which has no binary form.
    module Objects
      def self.included(array_class)
        array_class.singleton_class.undef_method :from_binary, :from_string
        array_class.undef_method :to_binary, :to_string, :store_binary, :swap_byte, :hton, :to_network, :to_vacs,
                                 :to_host, :to_swapped, :rint, :kahan_sum, :rand_norm
      end
    end
  end
end

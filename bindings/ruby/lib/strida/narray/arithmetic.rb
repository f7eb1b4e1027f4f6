# frozen_string_literal: true

module Strida
  class NArray
    # Equality, for every class.
    module Equality
      # Whether the shapes and all the elements are equal. Anything but an array is first cast to this class.
      def ==(other)
        other = comparable(other)
        !other.nil? && shape == other.shape && (empty? || eq(other).all?)
      end

      def eq(other) = element_type.upcast(other).mixed(:equal, self, other)
      def ne(other) = element_type.upcast(other).mixed(:not_equal, self, other)

      # Lets a number stand on the left of an operator.
      def coerce(number) = [element_type.upcast(number).constant(number, self), self]

      private

      def comparable(other)
        other.is_a?(NArray) ? self.class.namespace::NArray.cast(other) : element_type.cast(other)
      rescue CastError, TypeError, RangeError
        nil
      end
    end

    # Arithmetic, for every class but Bit. The receiver's UPCAST table gives the class of the result.
    module Arithmetic
      def +(other) = element_type.upcast(other).binary(:add, self, other)
      def -(other) = element_type.upcast(other).binary(:subtract, self, other)
      def *(other) = element_type.upcast(other).binary(:multiply, self, other)

      # Integers give the quotient rounded towards zero.
      def /(other) = element_type.upcast(other).divide(self, other)

      # An integer to a negative power is 0.
      def **(other) = element_type.upcast(other).power(self, other)
      alias pow **

      def -@ = element_type.unary(:negative, self)
      def abs = element_type.mixed(:abs, self)
      def sign = element_type.unary(:sign, self)
      def square = element_type.unary(:square, self)
      def reciprocal = element_type.reciprocal(self)
      def deg2rad = self * (::Math::PI / 180)
      def rad2deg = self * (180 / ::Math::PI)
      def conj = view
      def conjugate = conj
      def im = view
      def nearly_eq(other) = eq(other)
      def close_to(other) = nearly_eq(other)

      # The polynomial with these coefficients, lowest first, at each element.
      def poly(*coefficients)
        return dup.extract if coefficients.empty?

        type = element_type
        variable = unflagged
        *lower, highest = coefficients.map { _1.is_a?(Numeric) ? _1 : type.cast(_1).unflagged }
        start = type.binary(:add, new_zeros, highest)
        lower.reverse.reduce(start) { |sum, next_one| type.binary(:add, sum * variable, next_one) }.extract
      end
    end

    include Equality
  end
end

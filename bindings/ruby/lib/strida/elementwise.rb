# frozen_string_literal: true

module Strida
  # An ElementType's elementwise operations. Operands are converted to the type, and the first is an NArray.
  # Functions have the library's names.
  # @api private
  module Elementwise
    # Beyond this, Numo's powers of floats stop multiplying.
    LARGEST_MULTIPLIED_POWER = 64

    def unary(function, array) = deliver(Native.apply(function, @dtype, array.to_native), array)

    def binary(function, left, right) = deliver(apply(function, left, right), left, right)

    # For functions whose result has another dtype, such as comparisons.
    def mixed(function, left, right = 0)
      native = apply(function, left, right)
      sibling(native.dtype).deliver(native, left, right)
    end

    def divide(left, right)
      return binary(:divide, left, right) unless integer?

      binary(:trunc_divide, left, checked_divisor(right))
    end

    def remainder(left, right) = binary(:fmod, left, integer? ? checked_divisor(right) : right)

    def reciprocal(array) = unary(:reciprocal, integer? ? checked_divisor(array) : array)

    def power(base, exponent)
      if exponent.is_a?(Integer) && (integer? || exponent.abs <= LARGEST_MULTIPLIED_POWER)
        deliver(whole_power(base.to_native, exponent), base)
      elsif integer? && !unsigned?
        deliver(signed_power(base.to_native, cast(exponent).to_native), base, exponent)
      else
        binary(:pow, base, exponent)
      end
    end

    # Writes `native` into the first operand that is flagged `inplace` and fits it, or else makes a new array.
    def deliver(native, left, right = nil)
      return left.overwrite(native) if left.receives?(self, native)
      return right.overwrite(native) if right.is_a?(NArray) && right.receives?(self, native)

      wrap(native)
    end

    private

    def apply(function, left, right)
      case right
      when NArray then Native.apply(function, @dtype, left.to_operand, right.to_native)
      when Numeric, true, false then Native.apply(function, @dtype, left.to_native, right)
      else apply(function, left, cast(right))
      end
    end

    # Checking an array waits for its device.
    def checked_divisor(divisor)
      return divisor if divisor.is_a?(Numeric) && !element(divisor).zero?

      native = cast(divisor).to_native
      raise ZeroDivisionError, "divided by 0" if Native.item(Native.choose(:all, native)).zero?

      divisor
    end

    # Multiplying is many times faster than `pow`, and rounds as Numo does.
    def whole_power(native, exponent)
      return Native.cast(native, @dtype) if exponent == 1
      return Native.full(native.shape, 1, @dtype, native.device) if exponent.zero?
      return negative_power(native, exponent) if exponent.negative?

      square = Native.apply(:square, @dtype, native)
      even_part = exponent < 4 ? square : whole_power(square, exponent / 2)
      exponent.even? ? even_part : Native.apply(:multiply, @dtype, native, even_part)
    end

    def negative_power(native, exponent)
      return Native.full(native.shape, 0, @dtype, native.device) if integer?

      Native.apply(:reciprocal, @dtype, whole_power(native, -exponent))
    end

    # A negative exponent gives 0.
    def signed_power(base, exponent)
      powers = Native.apply(:pow, @dtype, base, Native.apply(:maximum, @dtype, exponent, 0))
      Native.apply(:where, nil, Native.apply(:less, nil, exponent, 0), 0, powers)
    end
  end
end

# frozen_string_literal: true

module Strida
  # The functions of NMath, which picks a class to suit its arguments, and of `DFloat::Math` and its kin, which do not.
  module MathFunctions
    UNARY = %i[
      sqrt cbrt log log2 log10 log1p exp exp2 exp10 expm1 sin cos tan asin acos atan
      sinh cosh tanh asinh acosh atanh erf erfc
    ].freeze
    private_constant :UNARY

    # A module with these functions, which compute in `type` if there is one.
    # @api private
    def self.module_for(namespace, type = nil)
      Module.new do
        extend MathFunctions
        @namespace = namespace
        @type = type
      end
    end

    UNARY.each do |name|
      # Unlike a block, source text makes methods that any Ractor can call.
      module_eval <<~RUBY, __FILE__, __LINE__ + 1
        def #{name}(value) = unary(:#{name}, value) # def sqrt(value) = unary(:sqrt, value)
      RUBY
    end

    # `sin(x) / x`, and 1 at zero.
    def sinc(value) = unary(:sinc_unnormalized, value)

    def atan2(rise, run) = binary(:atan2, rise, run)

    def hypot(first, second) = binary(:hypot, first, second)

    # `value` times 2 to the power `exponent`.
    def ldexp(value, exponent)
      compute(value, exponent) do |type, left, right|
        powers = type.sibling(:int32).cast(right).to_native
        type.deliver(Native.apply(:ldexp, nil, type.cast(left).to_native, powers), left)
      end
    end

    # The mantissas, and the powers of two as an Int32.
    def frexp(value)
      type = type_for(value)
      parts = Native.frexp(type.cast(value).to_native).map { type.array_class.wrap(_1) }
      value.is_a?(Numeric) ? parts.map(&:extract_cpu) : parts
    end

    private

    def unary(function, value)
      type = @type || (value.is_a?(NArray) && value.element_type)
      return type.unary(function, value) if value.is_a?(NArray) && type.equal?(value.element_type) && type.inexact?

      compute(value) { |chosen, array| chosen.unary(function, array) }
    end

    def binary(function, *values) = compute(*values) { |type, left, right| type.binary(function, left, right) }

    # Yields the type and the arguments as arrays of it. If all were numbers, so is the result.
    def compute(*values)
      type = type_for(*values)
      result = yield(type, *values.map { type.cast(_1) })
      values.all?(Numeric) ? result.extract_cpu : result
    end

    def type_for(*values)
      return @type if @type

      values = values.map { _1.is_a?(Array) ? @namespace::NArray.cast(_1) : _1 }
      first = values.grep(NArray).first&.element_type || @namespace.element_type(:float64)
      type = values.reduce(first) { |so_far, value| so_far.upcast(value) }
      type.inexact? ? type : type.sibling(:float64)
    end
  end
end

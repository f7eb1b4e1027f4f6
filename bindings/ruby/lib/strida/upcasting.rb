# frozen_string_literal: true

module Strida
  # Numo's rules for the dtype of a mixed operation, which differ from NumPy's.
  # @api private
  module Upcasting
    DTYPES = %i[
      bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 complex64 complex128 object
    ].freeze

    class << self
      def kind(dtype) = dtype[/\D+/].to_sym

      def bits(dtype) = dtype == :bool ? 1 : (dtype[/\d+/] || 64).to_i

      def with_array(*both)
        return :object if both.include?(:object)
        return (both - [:bool]).fetch(0, :bool) if both.include?(:bool)

        inexact(both) || integer(both)
      end

      def with_ruby_classes(dtype)
        real = %i[bool int uint].include?(kind(dtype)) ? :float64 : dtype
        { Array => dtype, Integer => dtype, Float => real, Complex => with_array(real, :complex64) }
      end

      private

      def inexact(both)
        double = both.intersect?(%i[float64 complex128])
        return double ? :complex128 : :complex64 if both.intersect?(%i[complex64 complex128])

        double ? :float64 : both.find { _1 == :float32 }
      end

      def integer(both)
        width = both.map { bits(_1) }.max
        return :"#{kind(both[0])}#{width}" if kind(both[0]) == kind(both[1])

        # Only Int8 widens past an unsigned class, and not past UInt8.
        :"int#{both.include?(:int8) && width > 8 ? [2 * width, 64].min : width}"
      end
    end
  end
end

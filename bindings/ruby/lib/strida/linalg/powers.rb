# frozen_string_literal: true

module Strida
  module Linalg
    # Products, powers and the exponential.
    module Powers
      def dot(left, right) = floats(left, right).reduce(:dot)

      def matmul(left, right) = dot(matrices(:matmul, left), matrices(:matmul, right))

      # A negative exponent gives a power of the inverse.
      def matrix_power(matrix, exponent)
        raise ArgumentError, "matrix_power: #{exponent.inspect} is not an Integer" unless exponent.is_a?(Integer)

        wrapped(Native.copy(Native.matrix_power(squares(:matrix_power, matrix).to_native, exponent)))
      end

      # The exponential: a Padé approximation of this order for a scaled matrix, squared back.
      def expm(matrix, order = 8)
        matrix = squares(:expm, one_matrix(:expm, matrix))
        halvings = [Math.frexp(norm(matrix, "inf").to_f).last, 0].max
        terms = pade_terms(matrix * (0.5**halvings), order)
        even, odd = terms.partition.with_index { |_, power| power.even? }.map(&:sum)
        halvings.times.reduce(solve(even - odd, even + odd)) { |root, _| root.dot(root) }
      end

      private

      def pade_terms(matrix, order)
        (1..order).each_with_object([matrix.new_narray.eye]) do |power, terms|
          terms << (terms.last.dot(matrix) * (order - power + 1).fdiv(power * ((2 * order) - power + 1)))
        end
      end
    end
  end
end

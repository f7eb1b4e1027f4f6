# frozen_string_literal: true

module Strida
  module Linalg
    # Converts and checks the arguments of the functions, and wraps their results.
    # @api private
    module Operands
      private

      # Views of the values in the one floating-point class that holds them all.
      def floats(*values)
        arrays = values.map { namespace::NArray.asarray(_1) }
        type = arrays.reduce(arrays.first.element_type) { |common, array| common.upcast(array) }.upcast(0.0)
        raise TypeError, "linear algebra needs numbers, but got #{type.array_class}" unless type.inexact?

        arrays.map { type.cast(_1).view }
      end

      def matrices(operation, value)
        array, = floats(value)
        refuse_shape(operation, "at least two axes", array) if array.ndim < 2
        array
      end

      def one_matrix(operation, value)
        matrices(operation, value).tap { refuse_shape(operation, "one matrix", _1) if _1.ndim > 2 }
      end

      def squares(operation, value)
        array = matrices(operation, value)
        refuse_shape(operation, "square matrices", array) if array.shape[-1] != array.shape[-2]
        array
      end

      def refuse_shape(operation, expected, array)
        raise NArray::ShapeError, "#{operation}: expected #{expected}, but the shape is #{array.shape}"
      end

      # An option as lower-case text, which must match `pattern`.
      def choice(name, value, pattern)
        value.to_s.downcase.tap { raise ArgumentError, "#{name} cannot be #{value.inspect}" unless pattern.match?(_1) }
      end

      def upper?(uplo) = choice(:uplo, uplo, /\A[ul]/).start_with?("u")

      # Strida picks the algorithm, so the name of one is only checked.
      def check_svd_driver(driver) = choice(:driver, driver, /\A((ge)?s[dv]d|turbo)\z/)

      def transposed(array) = array.swapaxes(-2, -1)

      def adjoint(array) = transposed(array.element_type.complex? ? array.conj : array)

      # The Hermitian or symmetric matrices that one triangle stands for.
      def mirrored(array, uplo, conjugate: true)
        triangle, strict = upper?(uplo) ? [array.triu, array.triu(1)] : [array.tril, array.tril(-1)]
        triangle + (conjugate ? adjoint(strict) : transposed(strict))
      end

      def wrapped(native) = namespace::NArray.wrap_result(native)
    end
  end
end

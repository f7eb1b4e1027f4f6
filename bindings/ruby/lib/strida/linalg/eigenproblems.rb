# frozen_string_literal: true

module Strida
  module Linalg
    # Eigenvalues, and eigenvectors as columns.
    module Eigenproblems
      # `[values, left vectors, right vectors]`, all complex, with nil for those that are not asked for.
      def eig(matrix, left: false, right: true)
        values, vectors = Native.eig(squares(:eig, matrix).to_native).map { wrapped(_1) }
        duals = adjoint(inv(vectors)) if left
        [values, duals && (duals / norm(duals, axis: -2, keepdims: true)), (vectors if right)]
      end

      def eigvals(matrix) = wrapped(Native.eigvals(squares(:eigvals, matrix).to_native))

      # `[values, vectors]` of a Hermitian matrix, in ascending order. With a positive definite `metric` they satisfy
      # `matrix.dot(v) == value * metric.dot(v)`. `vals_range` picks some by position, and `turbo` changes nothing.
      def eigh(matrix, metric = nil, vals_only: false, vals_range: nil, uplo: "U", turbo: false) # rubocop:disable Lint/UnusedMethodArgument
        matrix = squares(:eigh, matrix)
        results = metric ? generalised_eigh(matrix, metric, vals_only, uplo) : standard_eigh(matrix, vals_only, uplo)
        vals_range ? results.map { _1 && _1[false, vals_range].dup } : results
      end

      def eigvalsh(matrix, metric = nil, **options) = eigh(matrix, metric, **options, vals_only: true).first

      private

      def standard_eigh(matrix, vals_only, uplo)
        return [wrapped(Native.eigvalsh(matrix.to_native, upper?(uplo))), nil] if vals_only

        Native.eigh(matrix.to_native, upper?(uplo)).map { wrapped(_1) }
      end

      def generalised_eigh(matrix, metric, vals_only, uplo)
        lower = cholesky(mirrored(squares(:eigh, metric), uplo), uplo: "L")
        values, vectors = standard_eigh(solve(lower, adjoint(solve(lower, mirrored(matrix, uplo)))), vals_only, uplo)
        [values, vectors && solve(adjoint(lower), vectors)]
      end
    end
  end
end

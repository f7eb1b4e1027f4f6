# frozen_string_literal: true

module Strida
  module Linalg
    # QR, the singular value decomposition and Cholesky's.
    module Factorisations
      # `[q, r]`, where q is square unless the mode is "economic". Mode "r" gives r alone, and "raw" LAPACK's
      # reflectors and their factors.
      def qr(matrix, mode: "reduce")
        matrix = matrices(:qr, matrix)
        mode = choice(:mode, mode, /\A(reduce|economic|r|raw)\z/)
        first, second = Native.qr(matrix.to_native, mode == "reduce" ? "complete" : mode).map { wrapped(_1) }
        return second.concatenate(matrix.class.zeros(spare_rows(matrix.shape)), axis: -2) if mode == "r"

        [mode == "raw" ? transposed(first).dup : first, second]
      end

      # `[s, u, vt]`. Job "A" makes u and vt square, "S" keeps one vector for each value, and "N" gives nil for both.
      def svd(matrix, driver: "svd", job: "A")
        job = choice(:job, job, /\A[asn]/)
        return [svdvals(matrix, driver:), nil, nil] if job.start_with?("n")

        check_svd_driver(driver)
        Native.svd(matrices(:svd, matrix).to_native, job.start_with?("a")).map { wrapped(_1) }
      end

      # The singular values, in descending order.
      def svdvals(matrix, driver: "svd")
        check_svd_driver(driver)
        wrapped(Native.svdvals(matrices(:svdvals, matrix).to_native))
      end

      # Orthonormal columns that span the range. Singular values up to `rcond` times the largest count as zero.
      def orth(matrix, rcond: -1)
        matrix = one_matrix(:orth, matrix)
        values, left, = svd(matrix, job: "S")
        left.hsplit([significant(values, matrix, rcond)]).first.dup
      end

      # Orthonormal columns that span the null space.
      def null_space(matrix, rcond: -1)
        matrix = one_matrix(:null_space, matrix)
        values, _, right = svd(matrix)
        adjoint(right).hsplit([significant(values, matrix, rcond)]).last.dup
      end

      # The triangular factor of a positive definite matrix, from and in the triangle that `uplo` names.
      def cholesky(matrix, uplo: "U") = wrapped(Native.cholesky(squares(:cholesky, matrix).to_native, upper?(uplo)))

      # The same, with the other triangle as it was.
      def cho_fact(matrix, uplo: "U") = over_triangle(squares(:cho_fact, matrix), cholesky(matrix, uplo:), uplo)

      # `solve` for the matrix that has this Cholesky factor.
      def cho_solve(factor, right_side, uplo: "U")
        factor = squares(:cho_solve, factor)
        lower = upper?(uplo) ? adjoint(factor.triu) : factor.tril
        solve(adjoint(lower), solve(lower, right_side))
      end

      # One triangle of the inverse of the matrix that has this Cholesky factor, with the other triangle as it was.
      def cho_inv(factor, uplo: "U")
        factor = squares(:cho_inv, factor)
        over_triangle(factor, cho_solve(factor, factor.new_narray.eye, uplo:), uplo)
      end

      private

      # What LAPACK leaves when it writes one triangle of a result over its argument.
      def over_triangle(argument, result, uplo)
        upper?(uplo) ? result.triu + argument.tril(-1) : result.tril + argument.triu(1)
      end

      def spare_rows(shape)
        *batch, rows, columns = shape
        [*batch, [rows - columns, 0].max, columns]
      end

      def significant(values, matrix, rcond)
        rcond = values.class::EPSILON * matrix.shape.max if rcond.nil? || rcond.negative?
        values.gt(values.max * rcond).count_true.to_i
      end
    end
  end
end

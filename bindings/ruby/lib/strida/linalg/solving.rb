# frozen_string_literal: true

module Strida
  module Linalg
    # Linear systems and inverses. A singular matrix raises LapackError.
    module Solving
      # The x for which `matrix.dot(x)` is `right_side`. Drivers "sym", "her" and "pos" read only one triangle.
      def solve(matrix, right_side, driver: "gen", uplo: "U")
        kind = choice(:driver, driver, /\A(gen?|sym?|her?|pos?)(sv)?\z/)
        matrix, right_side = floats(completed(squares(:solve, matrix), kind, uplo), right_side)
        wrapped(Native.solve(matrix.to_native, right_side.to_native))
      end

      # Drivers "sysv", "hesv", "posv" and "potrf" read only one triangle.
      def inv(matrix, driver: "getrf", uplo: "U")
        kind = choice(:driver, driver, /\A(ge|sy|he|po)(sv|tr[fi])\z/).sub(/(sy|he)tr/, "ge")
        wrapped(Native.inv(completed(squares(:inv, matrix), kind, uplo).to_native))
      end

      # `[x, residuals, rank, singular values]` for the shortest x that brings `matrix.dot(x)` closest to `right_side`.
      # The squared residuals are nil unless the matrix is tall and has full rank.
      def lstsq(matrix, right_side, driver: "lsd", rcond: -1)
        choice(:driver, driver, /\A(ge)?ls[dsy]\z/)
        matrix, right_side = floats(one_matrix(:lstsq, matrix), right_side)
        refuse_shape(:lstsq, "#{matrix.shape.first} rows", right_side) if right_side.shape.first != matrix.shape.first
        rcond = matrix.class::EPSILON if rcond.nil? || rcond.negative?
        solution, residuals, rank, values = Native.lstsq(matrix.to_native, right_side.to_native, rcond)
        [wrapped(solution), residuals_for(right_side, residuals), Native.item(rank), wrapped(values)]
      end

      # The pseudo-inverse. Singular values up to `rcond` times the largest count as zero.
      def pinv(matrix, driver: "svd", rcond: nil)
        choice(:driver, driver, /\A(ge)?(s[dv]d|ls[dsy])\z/)
        matrix = matrices(:pinv, matrix)
        epsilon = matrix.class::EPSILON
        rcond = epsilon * (epsilon > Float::EPSILON ? 1e3 : 1e6) if rcond.nil? || rcond.negative?
        wrapped(Native.pinv(matrix.to_native, rcond))
      end

      private

      def completed(matrix, kind, uplo)
        kind.start_with?("ge") ? matrix : mirrored(matrix, uplo, conjugate: !kind.start_with?("sy"))
      end

      def residuals_for(right_side, residuals)
        wrapped(Native.reshape(residuals, right_side.shape.drop(1))) if residuals.size.positive?
      end
    end
  end
end

# frozen_string_literal: true

module Strida
  module Linalg
    # The LU factors of one matrix. The library does not expose its own, so these come from array operations, a column
    # at a time: `solve`, `inv` and `det` are much faster.
    module LU
      # `[lu, pivots]` as LAPACK packs them: row i was exchanged with row `pivots[i] - 1`.
      def lu_fact(matrix)
        packed = one_matrix(:lu_fact, matrix).dup
        pivots = Array.new(packed.shape.min) { eliminate(packed, _1) + 1 }
        [packed, namespace::Int32.cast(pivots)]
      end

      # `[p, l, u]` whose product is the matrix, or `[p.dot(l), u]`.
      def lu(matrix, permute_l: false)
        packed, pivots = lu_fact(matrix)
        rows = packed.shape.first
        lower, upper = unpack(packed)
        permutation = namespace::DFloat.eye(rows)[true, row_order(pivots, rows)].dup
        permute_l ? [lower.class.cast(permutation).dot(lower), upper] : [permutation, lower, upper]
      end

      # `solve` for the matrix that `lu_fact` factored, for its transpose ("T") or for its conjugate transpose ("C").
      def lu_solve(packed, pivots, right_side, trans: "N")
        packed, right_side = floats(squares(:lu_solve, one_matrix(:lu_solve, packed)), right_side)
        lower, upper = unpack(packed)
        order = row_order(pivots, packed.shape.first)
        refuse_shape(:lu_solve, "#{order.size} rows", right_side) unless right_side.shape.first == order.size
        trans = choice(:trans, trans, /\A[ntc]/)
        return solve(upper, solve(lower, right_side[order, false])) if trans.start_with?("n")

        factors = [upper, lower].map { trans.start_with?("c") ? adjoint(_1) : transposed(_1) }
        solve_transposed(factors, order, right_side)
      end

      # `inv` for the matrix that `lu_fact` factored.
      def lu_inv(packed, pivots) = lu_solve(packed, pivots, squares(:lu_inv, packed).new_narray.eye)

      private

      # Clears one column below the diagonal, keeps the multipliers there, and returns the pivot's row.
      def eliminate(packed, step)
        pivot = step + packed[step.., step].abs.argmax.to_i
        packed[[step, pivot], true] = packed[[pivot, step], true].dup unless pivot == step
        subtract_pivot_row(packed[step.., step..]) unless step == packed.shape.first - 1
        pivot
      end

      def subtract_pivot_row(corner)
        pivot = corner.aref_cpu(0, 0)
        return if pivot.zero?

        multipliers = corner[1.., 0..0].inplace / pivot
        corner[1.., 1..].inplace - (multipliers.view * corner[0, 1..]) if corner.shape.last > 1
      end

      def unpack(packed)
        steps = packed.shape.min
        lower = packed[true, 0...steps].tril(-1)
        lower.diagonal.fill(1)
        [lower, packed[0...steps, true].triu]
      end

      # The row of the matrix that each row of the factors came from.
      def row_order(pivots, rows)
        pivots.to_a.each_with_index.with_object((0...rows).to_a) do |(pivot, row), order|
          raise ArgumentError, "pivot #{pivot} is not one of #{rows} rows" unless pivot.between?(1, rows) && row < rows

          order[row], order[pivot - 1] = order[pivot - 1], order[row]
        end
      end

      def solve_transposed(factors, order, right_side)
        shuffled = factors.reduce(right_side) { |rest, factor| solve(factor, rest) }
        shuffled.new_narray.tap { _1[order, false] = shuffled }
      end
    end
  end
end

# frozen_string_literal: true

require_relative "../composing"

module Strida
  class NArray
    # Differences, percentiles and covariance.
    module Statistics
      # The differences between neighbours along an axis, taken `order` times.
      def diff(order = 1, axis: -1)
        axis = Composing.axis(:diff, axis, ndim)
        length = shape[axis]
        raise ShapeError, "diff: order #{order} does not suit an axis of #{length}" unless order.between?(0, length - 1)

        length.downto(length - order + 1).reduce(order.zero? ? dup : self) do |last, stop|
          last.part(axis, 1, stop) - last.part(axis, 0, stop - 1)
        end
      end

      # The value below which `percent` of the elements lie, interpolated between two of them.
      def percentile(percent, axis: nil)
        raise ArgumentError, "percentile: expected 0 to 100, but got #{percent}" unless percent >= 0 && percent <= 100
        return flatten.percentile(percent, axis: 0) unless axis

        axis = Composing.axis(:percentile, axis, ndim)
        element_type.upcast(0.0).cast(view.sort(axis:)).interpolated(axis, percent / 100.0 * (shape[axis] - 1))
      end

      # The covariance of each row with each row, those of `other` included. `fweights` counts how often each column
      # was observed, and `aweights` tells how much it matters.
      def cov(other = nil, ddof: 1, fweights: nil, aweights: nil)
        rows = other ? self.class.namespace::NArray.vstack([self, other]) : view
        rows = rows.element_type.upcast(0.0).cast(rows)
        return rows.plain_cov(ddof) unless fweights || aweights

        rows.weighted_cov(ddof, *[fweights, aweights].map { rows.class.cast(_1 || rows.class.ones(shape.last)).view })
      end

      protected

      def interpolated(axis, position)
        below, fraction = position.divmod(1)
        lower = self[*[true] * axis, below, false]
        fraction.zero? ? lower.dup : lower + ((self[*[true] * axis, below + 1, false] - lower) * fraction)
      end

      def plain_cov(ddof)
        deviations = self - mean(axis: -1, keepdims: true)
        deviations.row_products(deviations) / (shape.last - ddof).to_f
      end

      def weighted_cov(ddof, frequencies, importances)
        weights = frequencies * importances
        total = weights.sum(axis: -1, keepdims: true)
        freedom = total - (weights.mulsum(importances, axis: -1, keepdims: true) * ddof / total)
        check_freedom(freedom)
        deviations = self - (mulsum(weights, axis: -1, keepdims: true) / total)
        freedom.reciprocal * (deviations * weights).row_products(deviations)
      end

      # Each row times the conjugate of each row of `other`.
      def row_products(other)
        other = other.conj if element_type.complex?
        dot(ndim > 1 ? other.swapaxes(-2, -1) : other)
      end

      private

      def check_freedom(freedom)
        return unless (element_type.complex? ? freedom.real : freedom).le(0).any?

        raise ValueError, "cov: the weights leave no degrees of freedom"
      end
    end

    include Statistics
  end
end

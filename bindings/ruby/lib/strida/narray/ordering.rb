# frozen_string_literal: true

module Strida
  class NArray
    # For elements that have an order. Reductions take their axes as Totals does, and skip NaN unless `nan` is true.
    module Ordering
      def gt(other) = ordered_with(other).mixed(:greater, self, other)
      def ge(other) = ordered_with(other).mixed(:greater_equal, self, other)
      def lt(other) = ordered_with(other).mixed(:less, self, other)
      def le(other) = ordered_with(other).mixed(:less_equal, self, other)
      alias > gt
      alias >= ge
      alias < lt
      alias <= le

      # The remainder of `/`, which has the sign of the dividend.
      def %(other) = ordered_with(other).remainder(self, other)

      def divmod(other)
        remainder = unflagged % (other.is_a?(NArray) ? other.unflagged : other)
        [self / other, remainder]
      end

      # The elements limited to an interval, either end of which may be nil.
      def clip(low, high)
        raise ArgumentError, "clip needs a lower or an upper limit" unless low || high

        low, high = [low, high].map { _1.nil? || _1.is_a?(Numeric) ? _1 : element_type.cast(_1).unflagged }
        check_limits(low, high) if low && high
        raised = low ? element_type.binary(:maximum, unflagged, low) : unflagged
        into_inplace(high ? element_type.binary(:minimum, raised, high) : raised)
      end

      def min(...) = reduction(...).extreme(:min)
      def max(...) = reduction(...).extreme(:max)
      def minmax(...) = [min(...), max(...)]
      def ptp(...) = reduction(...).ptp

      # Flat positions in the whole array, even when an axis is given.
      def min_index(...) = reduction(...).flat_index(:min)
      def max_index(...) = reduction(...).flat_index(:max)

      # Positions along the given axes.
      def argmin(...) = reduction(...).index(:min)
      def argmax(...) = reduction(...).index(:max)

      private

      def ordered_with(other)
        type = element_type.upcast(other)
        raise CastError, "#{type.array_class} has no order" if type.complex?

        type
      end

      def check_limits(low, high)
        crossed = low > high
        raise OperationError, "clip got a lower limit above the upper" if crossed.is_a?(NArray) ? crossed.any? : crossed
      end
    end

    # Sorting, for real numbers. Without an axis it runs through the whole array and keeps its shape. NaN comes last.
    module Sorting
      def sort(...) = into_inplace(reduction(...).sort)

      # The flat positions in the whole array that would sort it.
      def sort_index(...) = reduction(...).sort_index

      # The median in the array's own class, so that integers truncate.
      def median(...) = reduction(...).median
    end
  end
end

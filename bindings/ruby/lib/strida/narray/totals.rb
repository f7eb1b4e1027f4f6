# frozen_string_literal: true

module Strida
  class NArray
    # Sums and statistics. Each takes axes as arguments or as `axis:` (none means all), `keepdims:`, and `nan: true`
    # to skip NaN.
    module Totals
      # Integers widen to 64 bits.
      def sum(...) = reduction(...).total(:sum)
      def prod(...) = reduction(...).total(:prod)

      def mean(...) = reduction(...).mean

      # The divisor is one less than the count.
      def var(...) = reduction(...).var
      def stddev(...) = reduction(...).stddev

      def rms(...) = reduction(...).rms

      # Running totals keep the class and the shape.
      def cumsum(...) = into_inplace(reduction(...).scan(:cumsum))
      def cumprod(...) = into_inplace(reduction(...).scan(:cumprod))

      # The sum of the products with `other`, in the class of those products.
      def mulsum(other, *axes, axis: nil, **options)
        products = unflagged * (other.is_a?(NArray) ? other.unflagged : other)
        axis ||= marked_axes.map { _1 - ndim } if axes.empty?
        products.element_type.reduction(products, *axes, axis:, **options).total(:sum, widen: false)
      end

      private

      def reduction(...) = element_type.reduction(self, ...)
    end
  end
end

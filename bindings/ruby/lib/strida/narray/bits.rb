# frozen_string_literal: true

module Strida
  class NArray
    # For Bit, whose elements read as 0 and 1. Each takes a byte, except in a binary string.
    module Bits
      def &(other) = element_type.binary(:bitwise_and, self, other)
      def |(other) = element_type.binary(:bitwise_or, self, other)
      def ^(other) = element_type.binary(:bitwise_xor, self, other)
      def ~ = element_type.unary(:bitwise_invert, self)
      alias and &
      alias or |
      alias xor ^
      alias not ~

      def count_true(...) = empty? ? 0 : element_type.reduction(self, ...).total(:sum)
      alias count_1 count_true
      alias count count_true

      def count_false(*axes, axis: nil, **options)
        (~unflagged).count_true(*axes, axis: axis || (marked_axes if axes.empty?), **options)
      end
      alias count_0 count_false

      # The counts, with a 0-d one as an Integer in either mode.
      def count_true_cpu(...) = on_host(count_true(...))
      def count_false_cpu(...) = on_host(count_false(...))

      # A Ruby boolean, or a Bit if axes are given. As in Numo, an empty array gives false.
      def all?(*axes, **options) = truth(:all, axes, options)
      def any?(*axes, **options) = truth(:any, axes, options)

      def none?(...)
        found = any?(...)
        found.is_a?(NArray) ? ~found : !found
      end

      # The flat positions of the ones.
      def where = wrap(Native.cast(Native.flatnonzero(to_native), Positions.dtype(size)))

      # The flat positions of the ones, and those of the zeros.
      def where2 = [where, (~unflagged).where]

      # A 1-d view of the elements of `array`, which has this shape, that are under the ones.
      def mask(array)
        array = self.class.namespace::NArray.cast(array) unless array.is_a?(NArray)
        raise ShapeError, "a mask of shape #{shape} does not fit shape #{array.shape}" unless shape == array.shape

        array.flat_selection(Native.flatnonzero(to_native))
      end

      private

      def on_host(count) = count.is_a?(NArray) ? count.extract_cpu : count

      def truth(name, axes, options)
        return false if empty?
        return Native.item(Native.choose(name, to_native)) == 1 if axes.empty? && options.empty? && marked_axes.empty?

        element_type.reduction(self, *axes, **options).truth(name)
      end
    end
  end
end

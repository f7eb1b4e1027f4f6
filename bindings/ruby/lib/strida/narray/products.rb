# frozen_string_literal: true

require_relative "../composing"

module Strida
  class NArray
    # Products of vectors and matrices.
    module Products
      # The matrix product over the last two axes, with the others broadcast. A vector is a row on the left, and a
      # column on the right.
      def dot(other)
        other = self.class.cast(other) unless other.is_a?(NArray)
        return Composing.with_rank(self, 1).mulsum(other, axis: other.ndim > 1 ? -2 : -1) if (ndim * other.ndim).zero?

        check_inner_lengths(other)
        type = element_type.upcast(other)
        # As a sum of products, that of two vectors fuses with the work around it.
        return summed_products(other) if type.object? || type.bit? || ndim + other.ndim == 2

        wrap(Native.matmul(type.cast(self).to_native, type.cast(other).to_native))
      end

      # The sum of the elementwise products along an axis.
      def inner(other, axis: -1) = mulsum(other, axis:)

      # Each element times each of `other` along an axis, by default the last, with the other axes broadcast.
      def outer(other, axis: nil)
        other = self.class.namespace::NArray.cast(other)
        return expand_dims(-1) * other.view if axis.nil? && other.ndim.zero?

        place = axis ? shared_axis(axis, other) : -1
        expand_dims(place) * other.expand_dims(place - 1)
      end

      # The Kronecker product: a block of `other` for each element, scaled by it.
      def kron(other)
        other = self.class.namespace::NArray.cast(other)
        rank = [ndim, other.ndim, 1].max
        lengths = [self, other].map { Composing.with_rank(_1, rank).shape }.transpose
        blocks = reshape(lengths.map { |own, _| [own, 1] }) * other.reshape(lengths.map { |_, inner| [1, inner] })
        blocks.reshape!(lengths.map { |own, inner| own * inner })
      end

      private

      def check_inner_lengths(other)
        return if shape.last == other.shape.last(2).first

        raise ShapeError, "dot: shapes #{shape} and #{other.shape} do not fit"
      end

      def summed_products(other)
        return mulsum(other, axis: -1) if other.ndim == 1

        expand_dims(-1).mulsum(ndim == 1 ? other : other.expand_dims(-3), axis: -2)
      end

      # An axis that both arrays have once they are broadcast, counted from the end.
      def shared_axis(axis, other)
        lower, higher = [ndim, other.ndim].minmax
        place = Composing.axis(:outer, axis, higher) - higher
        raise ArgumentError, "outer: shapes #{shape} and #{other.shape} do not share axis #{axis}" if place < -lower

        place
      end
    end

    # For Cumo's real and complex floating-point classes.
    module Gemm
      # `alpha * dot(other) + beta * addend`, in this array's class. It goes into `addend` if that is `inplace`.
      def gemm(other, addend = nil, alpha: 1, beta: 0)
        factors = [self, self.class.cast(other)]
        raise ShapeError, "gemm: shapes #{factors.map(&:shape)} are not matrices" if factors.any? { _1.ndim < 2 }

        alpha, beta = [alpha || 1, beta || 0].map { element_type.element(_1) }
        return wrap(Native.gemm(*factors.map(&:to_native), nil, alpha, 0)) unless addend

        self.class.cast(addend).updated { Native.gemm(*factors.map(&:to_native), _1, alpha, beta) }
      end

      protected

      # This array if it is `inplace`, or else a copy, once the block has written to its NativeArray.
      def updated
        result = inplace? && contiguous? ? self : dup
        yield result.writable_native
        result.equal?(self) ? self : into_inplace(result)
      end
    end

    # Lets the library write to an array's own memory.
    module Lending
      # The elements themselves, in C order.
      # @api private
      def writable_native
        check_writable
        raise OperationError, "an array that is written in place must be contiguous" unless contiguous?

        allocate.to_native
      end
    end

    include Products
    include Lending
  end
end

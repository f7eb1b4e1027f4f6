# frozen_string_literal: true

require_relative "../composing"

module Strida
  class NArray
    # The flat positions of parts of a matrix. Diagonal 0 is the main one, and those above it are positive.
    module TriangleIndices
      def triu_indices(rows, columns, offset = 0) = diagonal_numbers(rows, columns).ge(offset).where
      def tril_indices(rows, columns, offset = 0) = diagonal_numbers(rows, columns).le(offset).where
      def diag_indices(rows, columns, offset = 0) = diagonal_numbers(rows, columns).eq(offset).where

      private

      def diagonal_numbers(rows, columns) = namespace::Int64.new(1, columns).seq - namespace::Int64.new(rows, 1).seq
    end

    # Triangles and diagonals of the matrices in the last two axes.
    module Triangles
      # A copy with zeros below a diagonal.
      def triu(offset = 0) = triangle(:triu, offset)

      # A copy with zeros above a diagonal.
      def tril(offset = 0) = triangle(:tril, offset)

      def triu!(offset = 0) = store(triu(offset))
      def tril!(offset = 0) = store(tril(offset))

      def triu_indices(offset = 0) = self.class.triu_indices(*matrix_shape(:triu_indices), offset)
      def tril_indices(offset = 0) = self.class.tril_indices(*matrix_shape(:tril_indices), offset)
      def diag_indices(offset = 0) = self.class.diag_indices(*matrix_shape(:diag_indices), offset)

      # A square matrix for each vector along the last axis, with that vector on a diagonal.
      def diag(offset = 0) = Composing.rebuild([self]) { |(own)| Native.diag_embed(own, offset) }

      # The sum along what `diagonal` gives.
      def trace(offset = nil, axes = nil, nan: false) = diagonal(offset, axes).sum(axis: -1, nan:)

      private

      def triangle(name, offset)
        matrix_shape(name)
        Composing.rebuild([self]) { |(own)| Native.public_send(name, own, offset) }
      end

      def matrix_shape(operation)
        raise ShapeError, "#{operation}: expected at least two axes, but the shape is #{shape}" if ndim < 2

        shape.last(2)
      end
    end

    extend TriangleIndices
    include Triangles
  end
end

# frozen_string_literal: true

module Strida
  module Linalg
    # Numbers that describe a vector or a matrix.
    module Measures
      def det(matrix) = wrapped(Native.det(squares(:det, matrix).to_native))

      # The determinant's sign and the logarithm of its size.
      def slogdet(matrix) = Native.slogdet(squares(:slogdet, matrix).to_native).map { wrapped(_1) }

      # The number of singular values above `tol`, or above what rounding explains.
      def matrix_rank(matrix, tol: nil, driver: "svd")
        check_svd_driver(driver)
        wrapped(Native.cast(Native.matrix_rank(floats(matrix).first.to_native, tol), :int32))
      end

      # The norm of vectors along one axis, or of matrices along two: by default the last two, or the only one.
      # `order` is a number, "inf", "-inf" or "fro". Without one, this is the root of the sum of squares.
      def norm(array, order = nil, axis: nil, keepdims: false)
        array, = floats(array)
        axes = Array(axis || [-2, -1].last(array.ndim)).map { Composing.axis(:norm, _1, array.ndim) }
        raise ArgumentError, "norm: order #{order.inspect} is for matrices" if axes.one? && order && !norm_order(order)

        wrapped(Native.norm(array.to_native, norm_order(order), axes, keepdims))
      rescue NArray::ValueError => e
        raise ArgumentError, e.message
      end

      # The norm of a matrix times that of its inverse: by default the ratio of its extreme singular values.
      def cond(matrix, order = nil)
        matrix = order ? squares(:cond, matrix) : matrices(:cond, matrix)
        wrapped(Native.cond(matrix.to_native, norm_order(order || 2)))
      rescue NArray::ValueError => e
        raise ArgumentError, e.message
      end

      private

      def norm_order(order)
        case order.to_s
        when "", /\Af(ro)?\z/i then nil
        when /\Ainf(inity)?\z/i then Float::INFINITY
        when /\A-inf(inity)?\z/i then -Float::INFINITY
        else Float(order.to_s, exception: false) || raise(ArgumentError, "#{order.inspect} is not the order of a norm")
        end
      end
    end
  end
end

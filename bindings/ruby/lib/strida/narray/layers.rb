# frozen_string_literal: true

module Strida
  class NArray
    # The layers of neural networks, for Cumo's SFloat and DFloat. Images are (batch, channels, d1...dk).
    #
    # Every array must have the receiver's class. An option that is nil takes its default. `y:`, `gx:` and their kin
    # name arrays for the results. `stride`, `pad` and `ksize` are one Integer, or one for each spatial axis.
    module Layers
      private

      def operand(array) = array && check_class(array).to_native

      def check_class(array)
        raise TypeError, "expected a #{self.class}, but got #{array.class}" unless array.instance_of?(self.class)

        array
      end

      def check_shape(array, expected)
        return array if check_class(array).shape == expected

        raise ShapeError, "expected shape #{expected}, but got #{array.shape}"
      end

      def deliver(native, output) = output ? check_shape(output, native.shape).overwrite(native) : wrap(native)
    end

    # Cross-correlation and its gradients.
    module Convolutions
      include Layers

      # `weight` is (out channels, in channels, k1...kk), and `b` has one value for each channel of the result.
      def conv(weight, b: nil, stride: nil, pad: nil, y: nil)
        deliver(Native.conv(to_native, operand(weight), bias(b), stride || 1, pad || 0), y)
      end

      # The adjoint of `conv`. `weight` is (in channels, out channels, k1...kk).
      def conv_transpose(weight, b: nil, stride: nil, pad: nil, out_size: nil, y: nil)
        deliver(Native.conv_transpose(to_native, operand(weight), bias(b), stride || 1, pad || 0, out_size), y)
      end
      alias conv_backward_data conv_transpose

      # The gradient of `conv` by its weight, given that of its result.
      def conv_grad_w(gradient, w_shape, stride: nil, pad: nil, gw: nil)
        deliver(Native.conv_grad_w(to_native, operand(gradient), w_shape, stride || 1, pad || 0), gw)
      end
      alias conv_backward_filter conv_grad_w

      private

      def bias(array) = array && Native.reshape(operand(array), [array.size])
    end

    # Batch normalisation. `axis` lists the axes that are reduced. The parameters and the statistics have one element
    # for each position along the others, in any shape.
    module Normalisation
      include Layers

      DEFAULT_EPS = 2e-5
      DEFAULT_DECAY = 0.9
      private_constant :DEFAULT_EPS, :DEFAULT_DECAY

      # Updates `running_mean` and `running_var`, and writes `mean` and `inv_std`, which must all be contiguous.
      def batch_norm(gamma, beta, running_mean: nil, running_var: nil, mean: nil, inv_std: nil, eps: nil, decay: nil,
                     axis: nil, y: nil)
        axes = reduced_axes(axis)
        check_shape(y, shape) if y
        written = per_feature(axes, running_mean, running_var, mean, inv_std, &:writable_native)
        inputs = [to_native, *per_feature(axes, gamma, beta, &:to_native)]
        deliver(Native.batch_norm(*inputs, *written, eps || DEFAULT_EPS, decay || DEFAULT_DECAY, axes), y)
      end

      # The gradients by the receiver, by gamma and by beta. `mean` and `inv_std` are what `batch_norm` wrote.
      def batch_norm_backward(gamma, gradient, mean: nil, inv_std: nil, eps: nil, axis: nil, gx: nil, ggamma: nil,
                              gbeta: nil)
        axes = reduced_axes(axis)
        scale, *saved = per_feature(axes, gamma, mean, inv_std, &:to_native)
        outputs = [gx, ggamma, gbeta].zip([shape, gamma.shape, gamma.shape])
        outputs.each { |output, lengths| check_shape(output, lengths) if output }
        gradient = check_shape(gradient, shape).to_native
        results = Native.batch_norm_backward(to_native, scale, gradient, *saved, eps || DEFAULT_EPS, axes)
        results.zip(outputs).map { |result, (output, lengths)| deliver(Native.reshape(result, lengths), output) }
      end

      # Normalises with the given statistics.
      def fixed_batch_norm(gamma, beta, mean, var, eps: nil, axis: nil, y: nil)
        axes = reduced_axes(axis)
        parameters = per_feature(axes, gamma, beta, mean, var, &:to_native)
        deliver(Native.fixed_batch_norm(to_native, *parameters, eps || DEFAULT_EPS, axes), y)
      end

      private

      def reduced_axes(axis) = Reduction.axes([axis || 0], ndim)

      # The NativeArray that the block gives for each array, in the shape of the axes that are kept.
      def per_feature(axes, *arrays)
        kept = shape.reject.with_index { |_, axis| axes.include?(axis) }
        wrong = arrays.compact.find { check_class(_1).size != kept.reduce(1, :*) }
        raise ShapeError, "batch_norm: shape #{wrong.shape} does not suit #{shape} reduced over #{axes}" if wrong

        arrays.map { _1 && Native.reshape(yield(_1), kept) }
      end
    end

    # The largest element or the mean of each window. The stride defaults to the window's size.
    module Pooling
      include Layers

      # cuDNN's numbers for its modes.
      module Modes
        CUDNN_POOLING_MAX = 0
        CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING = 1
        CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING = 2
        CUDNN_POOLING_MAX_DETERMINISTIC = 3
      end

      def max_pool(...) = pooling_forward(Modes::CUDNN_POOLING_MAX, ...)
      def max_pool_backward(...) = pooling_backward(Modes::CUDNN_POOLING_MAX, ...)

      # The padding counts if `pad_value` is 0, and not if it is nil.
      def avg_pool(ksize, pad_value: nil, **options) = pooling_forward(average_mode(pad_value), ksize, **options)

      def avg_pool_backward(result, gradient, ksize, pad_value: nil, **options)
        pooling_backward(average_mode(pad_value), result, gradient, ksize, **options)
      end

      def pooling_forward(mode, ksize, stride: nil, pad: nil, y: nil)
        deliver(Native.pool(to_native, counts_padding(mode), ksize, stride || ksize, pad || 0), y)
      end

      # The gradient by the receiver, given what pooling gave and the gradient of that.
      def pooling_backward(mode, result, gradient, ksize, stride: nil, pad: nil, gx: nil)
        arrays = [self, result, gradient].map { operand(_1) }
        deliver(Native.pool_backward(*arrays, counts_padding(mode), ksize, stride || ksize, pad || 0), gx)
      end

      private

      def average_mode(pad_value)
        case pad_value
        when nil then Modes::CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING
        when 0 then Modes::CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING
        else raise "avg_pool: pad_value must be 0 or nil, but is #{pad_value.inspect}"
        end
      end

      # Nil for the modes that take no mean.
      def counts_padding(mode)
        case mode
        when Modes::CUDNN_POOLING_MAX, Modes::CUDNN_POOLING_MAX_DETERMINISTIC then nil
        when Modes::CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING then true
        when Modes::CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING then false
        else raise ArgumentError, "#{mode.inspect} is not a pooling mode"
        end
      end
    end
  end
end

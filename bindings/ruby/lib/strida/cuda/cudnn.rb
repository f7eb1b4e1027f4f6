# frozen_string_literal: true

require_relative "../narray/layers"

module Cumo
  module CUDA
    # The layers of neural networks as functions, which take the receiver first.
    module CUDNN
      include Strida::NArray::Pooling::Modes

      class << self
        # True, because the layers run on every device, with or without NVIDIA's library.
        def available? = true

        def conv(array, ...) = array.conv(...)
        def conv_transpose(array, ...) = array.conv_transpose(...)
        alias conv_backward_data conv_transpose
        def conv_grad_w(array, ...) = array.conv_grad_w(...)
        alias conv_backward_filter conv_grad_w

        def batch_norm(array, ...) = array.batch_norm(...)
        def batch_norm_backward(array, ...) = array.batch_norm_backward(...)

        def max_pool(array, ...) = array.max_pool(...)
        def max_pool_backward(array, ...) = array.max_pool_backward(...)
        def avg_pool(array, ...) = array.avg_pool(...)
        def avg_pool_backward(array, ...) = array.avg_pool_backward(...)
      end
    end
    Cudnn = CUDNN
  end

  [SFloat, DFloat].each do |type|
    type.include(Strida::NArray::Convolutions, Strida::NArray::Normalisation, Strida::NArray::Pooling)
  end
end

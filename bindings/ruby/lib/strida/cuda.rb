# frozen_string_literal: true

require_relative "cuda/errors"
require_relative "cuda/compiler"
require_relative "cuda/cudnn"
require_relative "cuda/device"
require_relative "cuda/driver"
require_relative "cuda/memory_pool"
require_relative "cuda/nvrtc"
require_relative "cuda/settings"
require_relative "cuda/wait_warnings"

module Cumo
  # Devices, their memory, and the caller's own CUDA code.
  module CUDA
    MemoryPool.disable if !Settings.on?("CUMO_MEMORY_POOL", default: true) && Runtime.cudaGetDeviceCount.positive?
    if Settings.on?("CUMO_SHOW_WARNING")
      WaitWarnings.new(once: Settings.on?("CUMO_SHOW_WARNING_ONCE", default: true)).start
    end
  end
  Cuda = CUDA

  # BLAS's functions, as Cumo offers them.
  module Blas
    def self.gemm(left, ...) = left.gemm(...)
  end

  [SFloat, DFloat, SComplex, DComplex].each { _1.include(Strida::NArray::Gemm) }
end

# frozen_string_literal: true

module Cumo
  module CUDA
    # The functions of CUDA's runtime. With STRIDA_DEVICE=cpu the CPU is the only device, and its number is 0.
    module Runtime
      # rubocop:disable Naming/MethodName -- the names are CUDA's
      class << self
        # 1000 times the major version plus 10 times the minor one, or 0 without a driver.
        def cudaDriverGetVersion = Strida::Native.gpu_count.zero? ? 0 : encode(*Strida::Native.driver_version)

        # The same for the toolkit, of which Strida uses NVRTC.
        def cudaRuntimeGetVersion = encode(*Strida::Native.nvrtc_version)

        def cudaGetDeviceCount = on_cpu? ? 1 : Strida::Native.gpu_count

        def cudaGetDevice = Cumo.device[/\d+/].to_i

        # Makes a device the place where this thread's new arrays go.
        def cudaSetDevice(id)
          name = gpu(id)
          Cumo.device = name unless on_cpu?
          nil
        end

        # `attribute` is a number of CUDA's `cudaDeviceAttr`.
        def cudaDeviceGetAttributes(attribute, id)
          Strida::Native.gpu_attribute(attribute, gpu(id))
        rescue Strida::NArray::ValueError => e
          raise CUDA::RuntimeError, e.message
        end

        # Starts the current device's pending arrays, and waits until it is idle.
        def cudaDeviceSynchronize = Strida.synchronize(Cumo.device)

        # The library's name for the GPU with this number.
        # @api private
        def gpu(id = cudaGetDevice)
          raise TypeError, "a device's number is an Integer, but got #{id.inspect}" unless id.is_a?(Integer)

          count = cudaGetDeviceCount
          raise CUDA::RuntimeError, Strida::Native.gpu_unavailable_reason if count.zero?
          raise CUDA::RuntimeError, "there is no device #{id}, only 0 to #{count - 1}" unless id.between?(0, count - 1)

          "cuda:#{id}"
        end

        # The library's names for all the devices.
        # @api private
        def devices = on_cpu? ? ["cpu"] : [gpu(0), *(1...cudaGetDeviceCount).map { gpu(_1) }]

        private

        def on_cpu? = Cumo.device == "cpu"

        def encode(major, minor) = (1000 * major) + (10 * minor)
      end
      # rubocop:enable Naming/MethodName
    end
  end
end

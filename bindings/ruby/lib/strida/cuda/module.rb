# frozen_string_literal: true

require_relative "errors"
require_relative "runtime"

module Cumo
  module CUDA
    # Kernels and global variables, loaded on the current device.
    class Module
      # With a block, yields itself and is then unloaded.
      def initialize
        @native = nil
        yield self if block_given?
      ensure
        unload if block_given?
      end

      # Loads PTX, a cubin or a fatbin.
      def load(code)
        @native = DriverError.translating { Strida::Native.load_module(String.new(code), Runtime.gpu) }
        self
      end

      def load_file(path) = load(DriverError.translating { File.binread(path) })

      # The bytes that a `__device__` or `__constant__` variable holds now.
      def get_global_var(name)
        DriverError.translating { Strida::Native.to_bytes(Strida::Native.module_global(native, name, Runtime.gpu)) }
      end

      # The kernel with this name, which is mangled unless it is `extern "C"`.
      def get_function(name) = Function.new(native, name)

      def unload
        Strida::Native.unload_module(@native) if @native
        @native = nil
      end

      private

      def native = @native || raise(DriverError, "the module is not loaded")
    end

    # One kernel of a Module.
    class Function
      attr_reader :name

      # @api private
      def initialize(native_module, name)
        DriverError.translating { Strida::Native.find_kernel(native_module, name, Runtime.gpu) }
        @module = native_module
        @name = -name.to_s
      end

      # Launches `grid` blocks of `block` threads, each an Integer or up to three. A contiguous array goes as its
      # address, an Integer as any integer type, a Float as a double, and a String as its bytes.
      def call(grid, block, arguments, shared_mem: 0)
        values = arguments.map { _1.is_a?(Strida::NArray) ? memory_of(_1) : _1 }
        DriverError.translating { Strida::Native.launch(@module, name, Runtime.gpu, grid, block, values, shared_mem) }
      end

      private

      # Nothing tells which arrays the kernel writes, so it gets a copy of one that must not change.
      def memory_of(array)
        array.writable_native
      rescue FrozenError
        array.dup.to_native
      end
    end
  end
end

# frozen_string_literal: true

require_relative "errors"
require_relative "runtime"

module Cumo
  module CUDA
    # Collects compiled code, and links it into a cubin for the current device.
    class LinkState
      # CUDA's numbers for the kinds of code.
      module Kinds
        CU_JIT_INPUT_CUBIN = 0
        CU_JIT_INPUT_PTX = 1
        CU_JIT_INPUT_FATBINARY = 2
        CU_JIT_INPUT_OBJECT = 3
        CU_JIT_INPUT_LIBRARY = 4
      end

      # With a block, yields itself and is then destroyed.
      def initialize
        @inputs = []
        yield self if block_given?
      ensure
        destroy if block_given?
      end

      # Adds PTX. The name of the method is Cumo's.
      def add_ptr_data(ptx, name) = add_data(Kinds::CU_JIT_INPUT_PTX, ptx, name)

      # Adds code of one of the Kinds. Faults in it show at `complete`.
      def add_data(kind, code, name)
        unless kind.is_a?(Integer) && kind.between?(Kinds::CU_JIT_INPUT_CUBIN, Kinds::CU_JIT_INPUT_LIBRARY)
          raise DriverError, "#{kind.inspect} is not a kind of code"
        end

        inputs << [kind, String.new(code), String.new(name)]
        nil
      end

      def add_file(kind, path) = add_data(kind, DriverError.translating { File.binread(path) }, File.path(path))

      # The bytes of the cubin.
      def complete = DriverError.translating { Strida::Native.link(inputs, Runtime.gpu) }

      def destroy = @inputs = nil

      private

      def inputs = @inputs || raise(DriverError, "the link state has been destroyed")
    end
  end
end

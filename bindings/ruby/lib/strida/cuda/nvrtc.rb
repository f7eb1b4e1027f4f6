# frozen_string_literal: true

require_relative "errors"
require_relative "handles"
require_relative "runtime"

module Cumo
  module CUDA
    # CUDA source, with headers that are not on disk, and what its last compilation gave.
    class NVRTCProgram
      # NVRTC's own default, for a machine without a GPU.
      FALLBACK_ARCHITECTURE = "compute_75"
      private_constant :FALLBACK_ARCHITECTURE

      # The PTX, or nil until it has compiled.
      attr_reader :ptx
      # The compiler's errors and warnings.
      attr_reader :log

      def initialize(source, name: "default_program", headers: [], include_names: [])
        @source, @name = texts([source, name])
        names, contents = [include_names, headers].map { texts(_1) }
        raise ArgumentError, "got #{contents.size} headers but #{names.size} names" if contents.size != names.size

        @headers = names.zip(contents)
        @log = ""
      end

      # Gives the PTX, for the current device unless an option names an architecture.
      def compile(options: [])
        raise NVRTCError, "the program #{@name} has been destroyed" unless @source

        @ptx, @log = run_compiler(texts(options))
        @ptx or raise CompileError.new(@log, @source, @name, options)
      end

      def destroy = @source = @ptx = nil

      private

      def texts(values)
        raise TypeError, "expected an Array of Strings, but got #{values.class}" unless values.is_a?(Array)

        values.map { String.new(_1) }
      end

      def run_compiler(options)
        options << "-arch=#{default_architecture}" if options.grep(/\A(-arch|--gpu-architecture)\b/).empty?
        Strida::Native.compile_ptx(@source, @name, options, @headers)
      rescue Strida::DeviceError, Strida::NArray::ValueError => e
        raise NVRTCError, e.message
      end

      def default_architecture
        Strida::Native.gpu_count.zero? ? FALLBACK_ARCHITECTURE : "compute_#{Device.new.compute_capability}"
      end
    end

    # NVRTC's C functions.
    module NVRTC
      # rubocop:disable Naming/MethodName -- the names are CUDA's
      class << self
        # `[major, minor]`.
        def nvrtcVersion
          Strida::Native.nvrtc_version
        rescue Strida::DeviceError => e
          raise NVRTCError, e.message
        end

        def nvrtcCreateProgram(source, name, headers, include_names)
          Handles.add(NVRTCProgram.new(source, name:, headers:, include_names:))
        end

        def nvrtcCompileProgram(program, options)
          Handles.fetch(NVRTCProgram, program).compile(options:)
          nil
        rescue CompileError => e
          raise NVRTCError, e.message
        end

        def nvrtcGetPTX(program)
          Handles.fetch(NVRTCProgram, program).ptx or raise NVRTCError, "program #{program} has not compiled"
        end

        def nvrtcGetProgramLog(program) = Handles.fetch(NVRTCProgram, program).log

        def nvrtcDestroyProgram(program) = Handles.delete(NVRTCProgram, program).destroy
      end
      # rubocop:enable Naming/MethodName
    end
  end
end

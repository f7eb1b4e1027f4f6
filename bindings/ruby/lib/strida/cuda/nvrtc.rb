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
        raise ArgumentError, "got #{headers.size} headers but #{include_names.size} names" if headers.size != include_names.size

        @source, @name = texts([source, name])
        @headers = texts(include_names).zip(texts(headers))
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

      def texts(values) = values.map { String.new(_1) }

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
      PROGRAMS = Handles.new(NVRTCProgram, NVRTCError)
      private_constant :PROGRAMS

      class << self
        # `[major, minor]`.
        def nvrtcVersion
          Strida::Native.nvrtc_version
        rescue Strida::DeviceError => e
          raise NVRTCError, e.message
        end

        def nvrtcCreateProgram(source, name, headers, include_names)
          PROGRAMS.add(NVRTCProgram.new(source, name:, headers:, include_names:))
        end

        def nvrtcCompileProgram(program, options)
          PROGRAMS.fetch(program).compile(options:)
          nil
        rescue CompileError => e
          raise NVRTCError, e.message
        end

        def nvrtcGetPTX(program) = PROGRAMS.fetch(program).ptx || raise(NVRTCError, "program #{program} has not compiled")

        def nvrtcGetProgramLog(program) = PROGRAMS.fetch(program).log

        def nvrtcDestroyProgram(program) = PROGRAMS.delete(program).destroy
      end
    end
  end
end

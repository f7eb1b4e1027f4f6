# frozen_string_literal: true

module Cumo
  module CUDA
    # The library has one exception for a device that is missing or has failed, whichever of NVIDIA's parts noticed.
    RuntimeError = Strida::DeviceError
    CublasError = Strida::DeviceError
    CUDNNError = Strida::DeviceError
    OutOfMemoryError = Strida::OutOfMemoryError

    # Code does not link, load or launch.
    class DriverError < Strida::DeviceError
      # Runs the block, and raises this in place of the library's errors and those of reading a file.
      # @api private
      def self.translating
        yield
      rescue Strida::DeviceError, Strida::NArray::ValueError, SystemCallError => e
        raise self, e.message
      end
    end

    # A function of NVRTC failed.
    class NVRTCError < Strida::DeviceError; end

    # CUDA source does not compile. The message is the compiler's log.
    class CompileError < Strida::Error
      attr_reader :source, :name, :options

      def initialize(log, source, name, options)
        super(log)
        @source = source
        @name = name
        @options = options
      end

      # Writes the log, the options and the numbered source.
      def dump(io)
        lines = source.lines(chomp: true)
        io.puts "#{name} does not compile with the options [#{options.join(" ")}]:", message
        lines.each.with_index(1) { |line, number| io.puts "#{number.to_s.rjust(lines.size.digits.size)}  #{line}" }
        io.flush
      end
    end
  end
end

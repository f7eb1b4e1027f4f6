# frozen_string_literal: true

module Cumo
  module CUDA
    # Names the lines of the program at which the host waits for a GPU.
    # @api private
    class WaitWarnings
      LIBRARY = File.expand_path("..", __dir__).freeze
      private_constant :LIBRARY

      # With `once`, each line is named only the first time.
      def initialize(once:)
        @reported = {} if once
      end

      def start
        Strida::Native.watch_waits
        TracePoint.trace(:c_return) { report if Strida::Native.equal?(_1.self) && Strida::Native.waited? }
      end

      private

      def report
        place = caller_locations.find { !_1.path.start_with?(LIBRARY, "<internal:") }
        return if place.nil?

        line = "#{place.path}:#{place.lineno}"
        warn "#{line}: warning: Cumo waits for the GPU here" unless @reported&.key?(line)
        @reported&.store(line, true)
      end
    end
  end
end

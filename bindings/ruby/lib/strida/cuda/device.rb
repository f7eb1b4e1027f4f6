# frozen_string_literal: true

require_relative "runtime"

module Cumo
  module CUDA
    # One device, by its number.
    class Device
      # CUDA's numbers for the major and the minor compute capability.
      CAPABILITY_ATTRIBUTES = [75, 76].freeze
      private_constant :CAPABILITY_ATTRIBUTES

      # The current device's number. The spelling is Cumo's.
      def self.get_currend_id = Runtime.cudaGetDevice # rubocop:disable Naming/AccessorMethodName

      attr_reader :id

      def initialize(id = nil)
        @id = id || Runtime.cudaGetDevice
      end

      # Makes this the place where the thread's new arrays go.
      def use = Runtime.cudaSetDevice(id)

      # The same, while the block runs.
      def with
        previous = Cumo.device
        use
        yield
      ensure
        Cumo.device = previous
      end

      def synchronize = with { Runtime.cudaDeviceSynchronize }

      # Such as "90".
      def compute_capability = CAPABILITY_ATTRIBUTES.map { Runtime.cudaDeviceGetAttributes(_1, id) }.join
    end
  end
end

# frozen_string_literal: true

require "strida/native"
require_relative "strida/version"
require_relative "strida/narray"
require_relative "strida/namespace"

# What Numo and Cumo have in common, and control over deferred work. No program needs these functions.
module Strida
  # A failure of the library that no other class describes.
  class Error < StandardError; end
  # A device is missing or has failed, or operands are on different devices.
  class DeviceError < Error; end
  # A device ran out of memory even after garbage was collected. Every array is intact.
  class OutOfMemoryError < Error; end
  # A matrix does not suit the operation: it is singular, say.
  class LinAlgError < Error; end

  class << self
    # Starts the work that puts these arrays in memory. It does not wait for a GPU.
    def evaluate(*arrays) = Native.evaluate(arrays.map(&:to_native))

    # Starts every pending array that the program holds on a device ("cuda:0"), or on all, and waits.
    def synchronize(device = nil)
      # The library cannot tell a temporary that is not yet collected from an array that is held.
      GC.start(full_mark: false)
      Native.synchronize(device)
    end

    # One line for each kernel that `evaluate` would run.
    def explain(*arrays) = Native.explain(arrays.map(&:to_native))

    # Whether Cumo can use a GPU.
    def gpu? = Native.gpu_count.positive?

    # Counters for the whole process.
    def stats = %i[kernels_launched kernels_compiled kernels_loaded bytes_in_use peak_bytes].zip(Native.stats).to_h

    # Sets the kernel counts to zero, and the peak to the bytes now in use.
    def reset_stats = Native.reset_stats
  end
end

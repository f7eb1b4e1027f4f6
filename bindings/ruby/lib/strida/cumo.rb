# frozen_string_literal: true

require_relative "../strida"
require_relative "linalg"
# Libraries that can use Cumo also require Numo.
require_relative "numo" unless defined?(Numo::NArray)

# Cumo's classes: on the GPU, or on the device that STRIDA_DEVICE names.
module Cumo
  extend Strida::Namespace

  VERSION = "0.5.9"

  @default_device = -ENV.fetch("STRIDA_DEVICE", "").sub(/\A(cuda)?\z/, "cuda:0")
  @compatible_mode = !["", "0", "OFF", "NO"].include?(ENV.fetch("CUMO_COMPATIBLE_MODE", "").upcase)

  class << self
    # Where this thread's new arrays go: "cuda:0", say, or "cpu".
    def device = Thread.current.thread_variable_get(:strida_device) || @default_device

    def device=(name)
      Thread.current.thread_variable_set(:strida_device, name && -name)
    end

    # Whether a 0-d result is a Ruby number, as in Numo. That waits for the GPU.
    def compatible_mode_enabled? = @compatible_mode

    # Turns compatible mode on, and tells whether it was on before.
    def enable_compatible_mode = @compatible_mode.tap { @compatible_mode = true }

    # Turns compatible mode off, and tells whether it was on before.
    def disable_compatible_mode = @compatible_mode.tap { @compatible_mode = false }

    # @api private
    alias returns_numbers? compatible_mode_enabled?

    # @api private
    def random_stream = 1
  end

  define_classes(version: VERSION)
  Strida::Linalg.define_in(self)
  provide "cumo", "cumo/narray", "cumo/cuda", "cumo/linalg"
end

require_relative "cuda"

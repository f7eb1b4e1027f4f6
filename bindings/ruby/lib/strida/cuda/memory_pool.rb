# frozen_string_literal: true

require_relative "runtime"

module Cumo
  module CUDA
    # The memory that is kept for reuse. The figures are the current device's. An array takes none until it is computed.
    module MemoryPool
      class << self
        # Turns every device's pool on, and tells whether the current one was on before.
        def enable = switch(true)

        # Turns every device's pool off, and tells whether the current one was on before.
        def disable = switch(false)

        def enabled? = Strida::Native.pool_enabled?(Cumo.device)

        # Gives the unused blocks back to the system. All streams share them, so naming one changes nothing.
        def free_all_blocks(_stream = nil) = Strida::Native.release_pool(Cumo.device)

        def n_free_blocks = Strida::Native.pool_cached_blocks(Cumo.device)
        def used_bytes = Strida::Native.pool_used_bytes(Cumo.device)
        def free_bytes = Strida::Native.pool_cached_bytes(Cumo.device)
        def total_bytes = used_bytes + free_bytes

        private

        def switch(enabled)
          was_enabled = enabled?
          Runtime.devices.each { Strida::Native.enable_pool(_1, enabled) }
          was_enabled
        end
      end
    end
  end
end

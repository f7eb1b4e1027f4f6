# frozen_string_literal: true

module Cumo
  module CUDA
    # The Integers that stand for objects in the functions that follow CUDA's C interface. None is an address, and none
    # is used twice, so a stale one is always noticed. Each Ractor has its own.
    # @api private
    module Handles
      class << self
        def add(object) = object.object_id.tap { objects[_1] = object }

        def fetch(kind, handle)
          object = objects[handle]
          raise ArgumentError, "#{handle.inspect} is not the handle of a live #{kind}" unless object.is_a?(kind)

          object
        end

        def delete(kind, handle) = fetch(kind, handle).tap { objects.delete(handle) }

        private

        def objects = Ractor.current[:strida_cuda_handles] ||= {}
      end
    end
  end
end

# frozen_string_literal: true

module Cumo
  module CUDA
    # The Integers that stand for objects in the functions that follow CUDA's C interface. None is an address, and none
    # is used twice, so a stale one is always noticed. Each Ractor has its own.
    # @api private
    class Handles
      # `error` is raised for a handle that is not one of a live `kind`.
      def initialize(kind, error)
        @kind = kind
        @error = error
        freeze
      end

      def add(object) = object.object_id.tap { objects[_1] = object }

      def fetch(handle)
        object = objects[handle]
        raise @error, "#{handle.inspect} is not the handle of a live #{@kind}" unless object.is_a?(@kind)

        object
      end

      def delete(handle) = fetch(handle).tap { objects.delete(handle) }

      private

      def objects = Ractor.current[:strida_cuda_handles] ||= {}
    end
  end
end

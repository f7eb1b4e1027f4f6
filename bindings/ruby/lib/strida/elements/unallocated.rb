# frozen_string_literal: true

module Strida
  # The shape of an array that has no elements yet. The first write or view replaces it.
  # @api private
  class Unallocated
    attr_reader :shape, :device

    def initialize(shape, device)
      @shape = shape.freeze
      @device = device
      freeze
    end

    def size = @shape.reduce(1, :*)
    def ndim = @shape.size
    def contiguous? = true

    def allocate(type) = type.new_elements(@shape, @device)

    def read(*) = raise("cannot read an unallocated NArray")
    alias values read
    alias element read
  end
end

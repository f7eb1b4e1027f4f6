# frozen_string_literal: true

require_relative "unallocated"

module Strida
  # The element of the 0-d array that `coerce` makes. It stays a number, so that `2 * a` costs no more than `a * 2`.
  # @api private
  class Constant < Unallocated
    attr_reader :number

    def initialize(number, dtype, device)
      @number = number
      @dtype = dtype
      super([], device)
    end

    def allocate(_type) = read
    def read = Native.full([], @number, @dtype, device)
    def values(nesting) = read.values(nesting)
    def element(positions) = read.element(positions)
  end
end

# frozen_string_literal: true

require_relative "../strida"
require_relative "linalg"

# Numo::NArray's classes, on the CPU.
module Numo
  extend Strida::Namespace

  class << self
    # Where new arrays go.
    def device = "cpu"

    # @api private
    def returns_numbers? = true

    # @api private
    def random_stream = 0
  end

  define_classes(version: "0.9.2.1")
  Strida::Linalg.define_in(self)
  provide "numo/narray", "numo/linalg", "numo/linalg/autoloader"
end

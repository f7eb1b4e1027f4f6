# frozen_string_literal: true

require_relative "linalg/eigenproblems"
require_relative "linalg/factorisations"
require_relative "linalg/lu"
require_relative "linalg/measures"
require_relative "linalg/operands"
require_relative "linalg/powers"
require_relative "linalg/solving"

module Strida
  # The functions of Numo::Linalg and Cumo::Linalg. Matrices lie in the last two axes, and integers become DFloat.
  module Linalg
    # The release of numo-linalg whose interface this is. Libraries check it.
    VERSION = "0.1.7"

    # Gives Numo or Cumo its Linalg module.
    # @api private
    def self.define_in(namespace)
      linalg = namespace.const_set(:Linalg, Module.new)
      linalg.include(self, Operands, Powers, Factorisations, LU, Eigenproblems, Solving, Measures)
      linalg.const_set(:LapackError, LinAlgError)
      linalg.module_eval <<~RUBY, __FILE__, __LINE__ + 1
        private def namespace = ::#{namespace} # private def namespace = ::Numo
      RUBY
      linalg.extend(linalg)
    end
  end
end

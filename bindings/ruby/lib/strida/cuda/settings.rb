# frozen_string_literal: true

module Cumo
  module CUDA
    # Cumo's environment variables.
    # @api private
    module Settings
      # Whether a switch is set to anything but 0, OFF or NO.
      def self.on?(name, default: false)
        value = ENV.fetch(name, "").upcase
        value.empty? ? default : !%w[0 OFF NO].include?(value)
      end
    end
  end
end

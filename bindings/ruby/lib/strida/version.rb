# frozen_string_literal: true

module Strida
  VERSION = "0.1.0"
end

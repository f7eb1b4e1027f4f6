# frozen_string_literal: true

require "strida"
require "test/unit"

# Without a GPU, Cumo's tests run on the CPU.
ENV["STRIDA_DEVICE"] ||= "cpu" if Strida::Native.gpu_count.zero?

require "strida/cumo"
require "strida/numo"

Warning[:experimental] = false

module Strida
  # A test class that includes this runs each test on Numo, and on Cumo in compatible mode, as `xm`.
  module BothNamespaces
    def self.included(test_class) = test_class.data(:namespace, %w[Numo Cumo], keep: true)

    def setup = @was_compatible = Cumo.enable_compatible_mode

    def teardown = @was_compatible || Cumo.disable_compatible_mode

    def xm = Object.const_get(data.fetch(:namespace))

    # `expected` is compared with `eql?`, so that 1 is not 1.0.
    def assert_array(class_name, expected, actual)
      assert_equal [xm.const_get(class_name), expected.inspect], [actual.class, actual.to_a.inspect]
    end
  end
end

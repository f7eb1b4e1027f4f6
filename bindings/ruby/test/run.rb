# frozen_string_literal: true

# Runs every test. Arguments go to test-unit.

Dir.glob("*_test.rb", base: __dir__).each { require_relative _1 }

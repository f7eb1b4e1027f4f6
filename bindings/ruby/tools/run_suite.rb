# frozen_string_literal: true

# Runs the tests of Numo::NArray or of Cumo against Strida: ruby run_suite.rb FOLDER [FILE ...] [test-unit's options]
# FOLDER is a checkout of either project. FILEs are relative to its test folder; without any, all run.

folder = ARGV.shift or abort "Give the folder of ruby-numo/numo-narray or of sonots/cumo."
tests = File.expand_path("test", folder)
abort "#{folder} has no test/test_helper.rb." unless File.exist?(File.join(tests, "test_helper.rb"))

if File.exist?(File.join(folder, "cumo.gemspec"))
  require "strida/cumo"
  # Otherwise the suite's comparisons give 0-d arrays, which are always true. The variable overrides this.
  Cumo.enable_compatible_mode unless ENV.key?("CUMO_COMPATIBLE_MODE")
  # The suite requires this debugger, and never uses it.
  $LOADED_FEATURES << "pry.rb"
else
  require "strida/numo"
end

files = []
files << ARGV.shift while ARGV.first&.end_with?(".rb")
files = Dir.glob("**/*_test.rb", base: tests) if files.empty?
files.each { require File.join(tests, _1) }

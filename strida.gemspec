# frozen_string_literal: true

require_relative "bindings/ruby/lib/strida/version"

Gem::Specification.new do |spec|
  spec.name = "strida"
  spec.version = Strida::VERSION
  spec.summary = "Numo::NArray and Cumo, fused automatically, on the CPU and NVIDIA GPUs"
  spec.authors = ["The Strida authors"]
  spec.license = "MIT"
  spec.required_ruby_version = ">= 3.1"
  spec.requirements = ["CMake, a C++20 compiler, and the libraries that docs/ruby.md lists"]

  # The library's sources come along, and installing the gem compiles them.
  patterns = %w[
    CMakeLists.txt LICENSE README.md docs/ruby.md docs/cumo.md {cmake,include,src}/**/*
    bindings/c/**/* bindings/ruby/CMakeLists.txt bindings/ruby/{ext,lib,sig}/**/*
  ]
  spec.files = Dir.glob(patterns, base: __dir__).select { File.file?(File.join(__dir__, _1)) }
  spec.require_paths = ["bindings/ruby/lib"]
  spec.extensions = ["bindings/ruby/ext/strida/extconf.rb"]
end

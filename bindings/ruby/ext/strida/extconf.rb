# frozen_string_literal: true

# Writes the Makefile that RubyGems runs. CMake builds the library and the extension, and takes this script's
# arguments: `gem install strida-0.1.0.gem -- -DCMAKE_PREFIX_PATH=/opt/libraries`.

require "etc"
require "rbconfig"

source = File.expand_path("../../../..", __dir__)
options = ["-DSTRIDA_BUILD_RUBY=ON", "-DRUBY_EXECUTABLE=#{RbConfig.ruby}", "-DSTRIDA_INSTALL=OFF", *ARGV]
configured = system("cmake", "-S", source, "-B", "build", "--log-level=WARNING", *options)
abort "Strida needs CMake 3.25 or later: sudo apt-get install cmake g++ make" if configured.nil?
exit 1 unless configured

# RubyGems runs `make clean` first, so that must leave the configured folder alone.
File.write("Makefile", <<~MAKE)
  sitearchdir = #{RbConfig::CONFIG["sitearchdir"]}
  .PHONY: all install clean
  all:
  \tcmake --build build --target strida_ruby --parallel #{ENV.fetch("CMAKE_BUILD_PARALLEL_LEVEL", Etc.nprocessors)}
  install: all
  \tcmake --install build --component ruby --prefix "$(DESTDIR)$(sitearchdir)"
  \trm -rf build
  clean:
MAKE

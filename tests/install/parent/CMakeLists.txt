# A user's project that has Strida as a subfolder, with no build type, tests of its own, and a liking for fast math.
cmake_minimum_required(VERSION 3.25)
project(parent LANGUAGES CXX)
enable_testing()
add_compile_options(-ffast-math)

add_executable(app ../app.cpp)
# The tests write this from docs/install.md.
include(snippet.cmake)
if(TARGET hwy::hwy OR TARGET fmt::fmt OR TARGET ZLIB::ZLIB)
  message(FATAL_ERROR "Strida's dependencies are visible to its parent")
endif()

add_test(NAME app COMMAND app)
install(TARGETS app)

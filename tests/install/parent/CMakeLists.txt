# A user's project that has Strida as a subfolder, with no build type, tests of its own, and a liking for fast math.
cmake_minimum_required(VERSION 3.25)
project(parent LANGUAGES CXX)
enable_testing()
add_compile_options(-ffast-math)

add_subdirectory(${STRIDA_SOURCE} strida)
if(TARGET hwy::hwy OR TARGET fmt::fmt OR TARGET ZLIB::ZLIB)
  message(FATAL_ERROR "Strida's dependencies are visible to its parent")
endif()

add_executable(consumer ../consumer.cpp)
target_link_libraries(consumer PRIVATE strida::strida)
add_test(NAME consumer COMMAND consumer)
install(TARGETS consumer)

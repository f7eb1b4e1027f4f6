# A user's project that finds an installed Strida. The tests copy it, with the examples, out of the checkout.
cmake_minimum_required(VERSION 3.25)
project(finder LANGUAGES CXX)

add_executable(app ../app.cpp)
# The tests write this from docs/install.md.
include(snippet.cmake)

add_executable(kmeans ../examples/kmeans.cpp)
target_link_libraries(kmeans PRIVATE strida::strida)
target_compile_definitions(kmeans PRIVATE DIGITS_PATH="${PROJECT_SOURCE_DIR}/../examples/data/digits.npy")

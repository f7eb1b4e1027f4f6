# A user's project that finds an installed Strida and knows no C++.
cmake_minimum_required(VERSION 3.25)
project(c_finder LANGUAGES C)

find_package(strida 0.1 REQUIRED)
add_executable(families ../examples/c/families.c)
target_link_libraries(families PRIVATE strida::strida m)

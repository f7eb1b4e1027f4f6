# Embeds the prelude and the handwritten kernels in the library, for `prelude_file`. An edit to any of its files configures the build again.
file(GLOB prelude_paths CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cuh ${CMAKE_CURRENT_LIST_DIR}/../kernels/*)
file(GLOB shared_rules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/program/*_rules.hpp)
list(APPEND prelude_paths ${shared_rules})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${prelude_paths})

set(prelude_lookups "")
foreach(path IN LISTS prelude_paths)
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  # A kernel is one text with no headers. Without comments, editing one leaves cached kernels valid.
  string(REGEX REPLACE "\n *(//|#include |#pragma once)[^\n]*" "" text "\n${text}")
  string(APPEND prelude_lookups "  if (name == \"${name}\") return R\"prelude(${text})prelude\";\n")
endforeach()

configure_file(${CMAKE_CURRENT_LIST_DIR}/embedded.cpp.in embedded_prelude.cpp @ONLY)
target_sources(strida_objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded_prelude.cpp)

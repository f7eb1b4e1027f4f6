find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
if(NOT nanobind_ROOT)
  execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(strida_extension NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS
  src/advanced_indexing.cpp
  src/arguments.cpp
  src/array_type.cpp
  src/array_values.cpp
  src/autodiff.cpp
  src/blas.cpp
  src/contractions.cpp
  src/control.cpp
  src/convolution.cpp
  src/counting.cpp
  src/creation.cpp
  src/cuda_array_interface.cpp
  src/cuda_runtime.cpp
  src/cuda_kernels.cpp
  src/define.cpp
  src/devices.cpp
  src/distance.cpp
  src/elementwise.cpp
  src/errors.cpp
  src/exchange.cpp
  src/file_objects.cpp
  src/files.cpp
  src/grids.cpp
  src/inspection.cpp
  src/interpreter.cpp
  src/layers.cpp
  src/linalg.cpp
  src/manipulation.cpp
  src/mathematics.cpp
  src/module.cpp
  src/nn.cpp
  src/numpy_bridge.cpp
  src/operators.cpp
  src/random.cpp
  src/random_distributions.cpp
  src/padding.cpp
  src/quantiles.cpp
  src/reductions.cpp
  src/scans.cpp
  src/sets.cpp
  src/shapes.cpp
  src/signatures.cpp
  src/special.cpp
  src/sorting.cpp
  src/statistics.cpp
  src/subscripts.cpp
  src/summaries.cpp
  src/signals.cpp
  src/statistics.cpp
  src/subscripts.cpp
  src/text_files.cpp
  src/ufunc_methods.cpp
)
target_link_libraries(strida_extension PRIVATE strida_objects strida_options Python::NumPy)
set_source_files_properties(src/module.cpp PROPERTIES COMPILE_DEFINITIONS
                            "STRIDA_VERSION=\"${PROJECT_VERSION}\";NB_DOMAIN=strida")
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # The library's symbols stay inside, so calls to them are direct and another copy in the process cannot replace them.
  target_link_options(strida_extension PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
endif()

# `strida_python` leaves an importable package in the build folder, for PYTHONPATH=<build>/python.
set(package_dir ${PROJECT_BINARY_DIR}/python/strida)
set_target_properties(strida_extension PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package_dir})
file(GLOB_RECURSE package_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/strida strida/*.py strida/*.pyi strida/py.typed)
foreach(file IN LISTS package_files)
  add_custom_command(OUTPUT ${package_dir}/${file}
                     COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/strida/${file} ${package_dir}/${file}
                     DEPENDS strida/${file} VERBATIM)
endforeach()
list(TRANSFORM package_files PREPEND ${package_dir}/)
add_custom_target(strida_python ALL DEPENDS ${package_files})
add_dependencies(strida_python strida_extension)

if(SKBUILD)
  install(TARGETS strida_extension LIBRARY DESTINATION strida COMPONENT python)
endif()

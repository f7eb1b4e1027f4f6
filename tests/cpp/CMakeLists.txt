# Tests of the public API, through the shared library alone. The subfolders test the back ends' internals.
find_package(GTest REQUIRED)

add_executable(strida_tests
  autodiff_test.cpp
  callables_test.cpp
  compositions_test.cpp
  control_test.cpp
  conversion_test.cpp
  convolution_test.cpp
  creation_test.cpp
  cuda_kernels_test.cpp
  dlpack_test.cpp
  elementwise_test.cpp
  executor_test.cpp
  index_arrays_test.cpp
  indexing_test.cpp
  interop_test.cpp
  layers_test.cpp
  linalg_test.cpp
  manipulation_test.cpp
  npy_test.cpp
  numpy_spellings_test.cpp
  print_test.cpp
  products_test.cpp
  random_test.cpp
  reductions_test.cpp
  special_test.cpp
  sorting_test.cpp
  scans_test.cpp
  streams_test.cpp
  support.cpp
  text_files_test.cpp
  threads_test.cpp
  types_test.cpp
)
# The work is done in the library, so optimising the tests would only slow the build.
target_compile_options(strida_tests PRIVATE -O0)
target_link_libraries(strida_tests PRIVATE strida::strida strida_options GTest::gtest_main Threads::Threads)
add_test(NAME api COMMAND strida_tests)

if(STRIDA_BUILD_EXAMPLES)
  add_test(NAME kmeans COMMAND kmeans)
  set_tests_properties(kmeans PROPERTIES
    PASS_REGULAR_EXPRESSION "inertia: 1167859\\.384\nsizes: 179 120 89 178 163 370 181 199 164 154\n")
  add_test(NAME train COMMAND train --epochs 1 --images 10000)
  set_tests_properties(train PROPERTIES PASS_REGULAR_EXPRESSION "test accuracy [89][0-9]\\."
                                        SKIP_REGULAR_EXPRESSION "install dataset-fashion-mnist")
endif()

add_subdirectory(cpu)
add_subdirectory(cuda)

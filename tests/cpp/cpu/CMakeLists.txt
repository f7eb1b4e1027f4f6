add_executable(strida_cpu_tests
  allocator_test.cpp
  kernels_test.cpp
  matrix_product_test.cpp
  program_test.cpp
  random_test.cpp
  reduction_test.cpp
  thread_pool_test.cpp
  word_loops_test.cpp
)
target_include_directories(strida_cpu_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(strida_cpu_tests PRIVATE strida_objects strida_options fmt::fmt hwy::hwy GTest::gtest_main)
add_test(NAME cpu_back_end COMMAND strida_cpu_tests)

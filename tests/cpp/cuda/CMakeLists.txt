# Tests of the CUDA runtime's internals. None needs a GPU.
find_package(GTest REQUIRED)

add_executable(strida_cuda_runtime_tests
  blas_test.cpp
  compiler_test.cpp
  complex_test.cpp
  custom_kernels_test.cpp
  distances_test.cpp
  entry_points_test.cpp
  indexing_test.cpp
  kernel_cache_test.cpp
  matrices_test.cpp
  memory_test.cpp
  pooling_test.cpp
  scanning_test.cpp
  random_test.cpp
  sorting_test.cpp
  weight_gradient_test.cpp
)
target_include_directories(strida_cuda_runtime_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(strida_cuda_runtime_tests PRIVATE -O1 -ffp-contract=off)
target_link_libraries(strida_cuda_runtime_tests PRIVATE strida_objects strida_options fmt::fmt GTest::gtest_main)

find_path(STRIDA_CUDA_HEADERS cublas_api.h HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda /opt/cuda
          PATH_SUFFIXES include)
if(STRIDA_CUDA_HEADERS)
  target_include_directories(strida_cuda_runtime_tests SYSTEM PRIVATE ${STRIDA_CUDA_HEADERS})
endif()

add_test(NAME cuda_runtime COMMAND strida_cuda_runtime_tests)

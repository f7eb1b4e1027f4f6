set(kernel_sources
  kernels/arithmetic.cpp
  kernels/casts.cpp
  kernels/comparisons.cpp
  kernels/copies.cpp
  kernels/division.cpp
  kernels/elementary.cpp
  kernels/pairs.cpp
  kernels/random.cpp
  kernels/reducers.cpp
  kernels/scalar.cpp
  kernels/special.cpp
  kernels/sums.cpp
  kernels/word_loops.cpp
  pooling.cpp
)
target_sources(strida_objects PRIVATE
  ${kernel_sources}
  absorption.cpp
  allocator.cpp
  backend.cpp
  convolution.cpp
  distances.cpp
  halving.cpp
  indexing.cpp
  interpreter.cpp
  kernels.cpp
  linear_algebra.cpp
  matrix_product.cpp
  patches.cpp
  plan.cpp
  prefetch.cpp
  registers.cpp
  scanning.cpp
  schedule.cpp
  selection.cpp
  sorting.cpp
  tally.cpp
  tiling.cpp
  word_sort.cpp
)
# Nothing reads the floating-point flags, and loops with a comparison vectorise only if they may be set freely.
set_source_files_properties(${kernel_sources} TARGET_DIRECTORY strida_objects
                            PROPERTIES COMPILE_OPTIONS "-fno-trapping-math;-falign-loops=32")
target_include_directories(strida_objects SYSTEM PRIVATE ${OpenBLAS_INCLUDE_DIRS} ${STRIDA_LAPACKE_HEADERS})
target_link_libraries(strida_objects PRIVATE hwy::hwy hwy::hwy_contrib ${blas_libraries})

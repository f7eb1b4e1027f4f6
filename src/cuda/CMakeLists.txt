target_sources(strida_objects PRIVATE
  blas.cpp
  compiler.cpp
  convolution.cpp
  distances.cpp
  dnn_entry_points.cpp
  dnn_plan.cpp
  driver.cpp
  gpu.cpp
  handwritten.cpp
  indexing.cpp
  kernel_cache.cpp
  launcher.cpp
  library.cpp
  linear_algebra.cpp
  memory_pool.cpp
  parameters.cpp
  scanning.cpp
  schedule.cpp
  solver_entry_points.cpp
  sorting.cpp
  source.cpp
  source_loops.cpp
  source_transpose.cpp
  transfer.cpp
)

include(prelude/embed.cmake)

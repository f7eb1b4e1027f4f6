target_sources(strida_objects PRIVATE
  binding.cpp
  callables.cpp
  generated_kernels.cpp
  raw_kernels.cpp
)

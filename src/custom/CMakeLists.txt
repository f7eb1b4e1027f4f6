target_sources(strida_objects PRIVATE
  binding.cpp
  callables.cpp
  declarations.cpp
  generated_kernels.cpp
  raw_arguments.cpp
  raw_kernels.cpp
)

target_sources(strida_objects PRIVATE
  device.cpp
  dims.cpp
  dtype.cpp
  format_instance.cpp
  half.cpp
  layout.cpp
  profiler.cpp
  mapped_blocks.cpp
  settings.cpp
  thread_pool.cpp
)

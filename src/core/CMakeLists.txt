target_sources(strida_objects PRIVATE
  device.cpp
  dims.cpp
  dtype.cpp
  half.cpp
  layout.cpp
  profiler.cpp
  mapped_blocks.cpp
  settings.cpp
)

target_sources(strida_objects PRIVATE
  byte_streams.cpp
  dlpack.cpp
  element_text.cpp
  npy.cpp
  npy_header.cpp
  print.cpp
  reader.cpp
  writer.cpp
)

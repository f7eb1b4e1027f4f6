set_source_files_properties(installation.cpp TARGET_DIRECTORY strida_objects
                            PROPERTIES COMPILE_DEFINITIONS "STRIDA_VERSION=\"${PROJECT_VERSION}\"")
target_link_libraries(strida_objects PRIVATE FastFloat::fast_float ZLIB::ZLIB nlohmann_json::nlohmann_json)

target_sources(strida_objects PRIVATE
  archive.cpp
  byte_streams.cpp
  compression.cpp
  dlpack.cpp
  element_text.cpp
  elements.cpp
  installation.cpp
  npy.cpp
  npy_header.cpp
  npz.cpp
  print.cpp
  reader.cpp
  safetensors.cpp
  safetensors_header.cpp
  text_bytes.cpp
  text_cells.cpp
  text_format.cpp
  text_load.cpp
  text_records.cpp
  text_request.cpp
  text_rows.cpp
  text_save.cpp
  text_survey.cpp
  text_table.cpp
  writer.cpp
  zip_reading.cpp
  zip_writing.cpp
)

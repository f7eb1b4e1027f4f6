# The C interface is part of the shared library, and sees the public headers alone.
add_library(strida_c OBJECT arrays.cpp boundary.cpp contexts.cpp operations.cpp sharing.cpp)
target_include_directories(strida_c PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(strida_c PRIVATE strida_options)
set_source_files_properties(boundary.cpp PROPERTIES COMPILE_DEFINITIONS "STRIDA_VERSION=\"${PROJECT_VERSION}\"")
target_sources(strida PRIVATE $<TARGET_OBJECTS:strida_c>)

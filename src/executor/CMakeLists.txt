# Only the shared library has the executor: Python reaches the same tables and functions directly.
add_library(strida_executor OBJECT
  call.cpp
  compositions.cpp
  conditions.cpp
  draws.cpp
  execute.cpp
  maps.cpp
  others.cpp
  reductions.cpp
  subarrays.cpp
  table.cpp
)
target_include_directories(strida_executor PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(strida_executor PRIVATE strida_options fmt::fmt)
target_sources(strida PRIVATE $<TARGET_OBJECTS:strida_executor>)

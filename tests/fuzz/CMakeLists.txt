# A harness for each parser. With STRIDA_FUZZ libFuzzer drives it; otherwise a test replays its seeds.
set(harnesses npy npz safetensors text einsum)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)

set(seeds ${CMAKE_CURRENT_BINARY_DIR}/seeds)
list(TRANSFORM harnesses REPLACE "(.+)" "${seeds}/\\1.dict" OUTPUT_VARIABLE dictionaries)
add_custom_command(OUTPUT ${dictionaries} DEPENDS write_seeds.py VERBATIM
                   COMMAND Python::Interpreter -B -S ${CMAKE_CURRENT_SOURCE_DIR}/write_seeds.py ${seeds})
add_custom_target(fuzz_seeds DEPENDS ${dictionaries})

add_library(fuzz_support OBJECT harness.cpp)
target_include_directories(fuzz_support PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fuzz_support PUBLIC strida::strida strida_options)
# Both are compiled in every build, so that neither falls behind.
foreach(driver libfuzzer replay)
  add_library(fuzz_${driver} OBJECT ${driver}.cpp)
  target_link_libraries(fuzz_${driver} PRIVATE fuzz_support)
endforeach()

if(STRIDA_FUZZ)
  # Only the parsers report coverage, so that the fuzzer spends no effort on the paths of the kernels.
  get_target_property(parsers strida_objects SOURCES)
  list(FILTER parsers INCLUDE REGEX "/src/(io/(archive|elements|np|reader|safetensors|text_|zip_reading)|ops/einsum)")
  set_property(SOURCE ${parsers} TARGET_DIRECTORY strida_objects APPEND PROPERTY COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
endif()

foreach(harness IN LISTS harnesses)
  add_executable(fuzz_${harness} ${harness}.cpp)
  target_link_libraries(fuzz_${harness} PRIVATE fuzz_support ZLIB::ZLIB)
  add_dependencies(fuzz_${harness} fuzz_seeds)
  if(STRIDA_FUZZ)
    target_link_libraries(fuzz_${harness} PRIVATE fuzz_libfuzzer -fsanitize=fuzzer)
  else()
    target_link_libraries(fuzz_${harness} PRIVATE fuzz_replay)
    add_test(NAME seeds_${harness} COMMAND fuzz_${harness} ${seeds}/${harness})
  endif()
endforeach()

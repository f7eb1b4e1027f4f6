# The C interface as another language meets it: through Python's ctypes, with no other package.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
foreach(part arrays executor every_operation)
  add_test(NAME c_${part} COMMAND Python::Interpreter -B -S -m unittest test_${part}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(c_${part} PROPERTIES ENVIRONMENT STRIDA_LIBRARY=$<TARGET_FILE:strida>)
endforeach()

if(STRIDA_BUILD_EXAMPLES)
  add_test(NAME c_families COMMAND families)
endif()
if(TARGET own_kernels)
  add_test(NAME c_own_kernels COMMAND own_kernels)
  set_tests_properties(c_own_kernels PROPERTIES SKIP_RETURN_CODE 77)
endif()

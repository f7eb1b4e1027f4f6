# Builds everything under Clang's sanitizers. A finding ends the program.
add_compile_options(-fsanitize=${STRIDA_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -gline-tables-only)
# A C program needs the C++ part of the runtime too, for the library's sake.
add_link_options(-fsanitize=${STRIDA_SANITIZE} -fsanitize-link-c++-runtime -lstdc++)
# nvcc does not take these options, so the CUDA example is left out.
set(CMAKE_CUDA_COMPILER NOTFOUND)
# Assertions stay on. One SIMD target is enough to check the loops, and four would take four times as long to compile.
set(CMAKE_CXX_FLAGS_RELEASE "-O1")
add_compile_definitions(HWY_COMPILE_ONLY_STATIC _GLIBCXX_ASSERTIONS)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options(-march=haswell -maes)
endif()

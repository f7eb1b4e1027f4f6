# Builds everything under Clang's sanitizers. A finding ends the program.
add_compile_options(-fsanitize=${STRIDA_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -gline-tables-only)
add_link_options(-fsanitize=${STRIDA_SANITIZE})
# Assertions stay on. One SIMD target is enough to check the loops, and four would take four times as long to compile.
set(CMAKE_CXX_FLAGS_RELEASE "-O1")
add_compile_definitions(HWY_COMPILE_ONLY_STATIC _GLIBCXX_ASSERTIONS)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options(-march=haswell -maes)
endif()

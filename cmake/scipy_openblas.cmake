# Swaps the system's OpenBLAS for the one in STRIDA_SCIPY_OPENBLAS, a folder laid out as the pip package scipy-openblas32.
# Its symbols all begin with `scipy_`, so the sources that call it get headers that put the prefix on.
set(renaming_headers ${PROJECT_BINARY_DIR}/scipy_openblas)
foreach(header cblas.h lapacke.h)
  set(original ${STRIDA_SCIPY_OPENBLAS}/include/${header})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${original})
  file(READ ${original} text)
  string(REGEX MATCHALL "scipy_[A-Za-z0-9_]+" names "${text}")
  list(REMOVE_DUPLICATES names)
  list(TRANSFORM names REPLACE "^scipy_(.+)" "#define \\1 \\0")
  list(JOIN names "\n" names)
  file(CONFIGURE OUTPUT ${renaming_headers}/${header}
       CONTENT "#pragma GCC system_header\n#include \"@original@\"\n@names@\n" @ONLY)
endforeach()

# The other sources keep their flags, and so their place in a compiler cache.
set_source_files_properties(src/cpu/linear_algebra.cpp src/cpu/matrix_product.cpp src/io/installation.cpp
                            PROPERTIES INCLUDE_DIRECTORIES ${renaming_headers})
file(GLOB blas_libraries ${STRIDA_SCIPY_OPENBLAS}/lib/lib*openblas*.so)

# Finds the system's libraries, and names all that are missing in one message.
set(missing_libraries "")
set(missing_packages "")
macro(strida_require found library debian_package)
  if(NOT ${found})
    list(APPEND missing_libraries "${library}")
    list(APPEND missing_packages ${debian_package})
  endif()
endmacro()

find_package(Threads REQUIRED)
# A parent project may have brought its own copy of these.
if(NOT TARGET fmt::fmt)
  find_package(fmt 9 QUIET)
  strida_require(fmt_FOUND "fmt 9 or later" libfmt-dev)
endif()
if(NOT TARGET nlohmann_json::nlohmann_json)
  find_package(nlohmann_json 3.11 QUIET)
  strida_require(nlohmann_json_FOUND "nlohmann-json 3.11 or later" nlohmann-json3-dev)
endif()
find_package(hwy 1.0 QUIET)
strida_require(hwy_FOUND "Highway 1" libhwy-dev)
find_package(ZLIB QUIET)
strida_require(ZLIB_FOUND zlib zlib1g-dev)
find_package(FastFloat QUIET)
strida_require(FastFloat_FOUND fast_float libfast-float-dev)

find_package(OpenBLAS QUIET)
strida_require(OpenBLAS_FOUND OpenBLAS libopenblas-dev)
find_path(STRIDA_LAPACKE_HEADERS lapacke.h HINTS ${OpenBLAS_INCLUDE_DIRS})
strida_require(STRIDA_LAPACKE_HEADERS LAPACKE liblapacke-dev)
# LAPACKE only wraps the LAPACK in OpenBLAS. Its archive is preferred, since its shared library brings along whichever
# LAPACK the system has chosen. Some builds of OpenBLAS have LAPACKE inside.
find_library(STRIDA_LAPACKE NAMES liblapacke.a lapacke)
set(blas_libraries ${OpenBLAS_LIBRARIES})
if(STRIDA_LAPACKE)
  list(PREPEND blas_libraries ${STRIDA_LAPACKE})
endif()

if(STRIDA_BUILD_PYTHON)
  find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
  strida_require(Python_FOUND "Python 3.11 or later, with its headers" python3-dev)
endif()

if(missing_libraries)
  list(JOIN missing_libraries "\n  " missing_libraries)
  list(JOIN missing_packages " " missing_packages)
  message(FATAL_ERROR "Strida cannot be built without:\n  ${missing_libraries}\n"
                      "On Debian or Ubuntu, run:\n  sudo apt-get install ${missing_packages}\n"
                      "If they are installed outside the system's folders, name their prefix in CMAKE_PREFIX_PATH.")
endif()

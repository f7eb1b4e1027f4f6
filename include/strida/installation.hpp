// What this copy of Strida is, and what it finds on this machine. `python -m strida` prints it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "strida/api.hpp"
#include "strida/cuda.hpp"

namespace strida {

struct BuildInfo {
  /// Such as "0.1.0".
  std::string version;
  /// The compiler that built the library, such as "GCC 12.2.0".
  std::string compiler;
  /// The instructions that CPU kernels use on this processor: "AVX-512", "AVX2", "NEON" or "baseline".
  std::string simd_target;
  /// The BLAS library's description of itself, with the kernels that it chose for this processor.
  std::string blas;
  /// The file that BLAS was loaded from.
  std::string blas_path;
};

/// Describes the library and its CPU back end. It does not touch a GPU.
STRIDA_API BuildInfo build_info();

namespace cuda {

struct LibraryInfo {
  /// "driver", "NVRTC", "cuBLAS", "cuSOLVER" or "cuDNN".
  std::string name;
  /// None if the library cannot be used. The driver's is the newest CUDA that it runs.
  std::optional<Version> version;
  /// The file that was opened, or "".
  std::string path;
  /// Why the library cannot be used and how to get it, or "".
  std::string problem;
};

/// Opens each of NVIDIA's libraries that Strida uses, and says where it was found or why it was not.
STRIDA_API std::vector<LibraryInfo> libraries();

}  // namespace cuda
}  // namespace strida

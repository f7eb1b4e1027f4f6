// Finds cuSOLVER, and the libraries that it needs.
#include "cuda/solver_entry_points.hpp"

#include "core/fail.hpp"
#include "cuda/library.hpp"

namespace strida::cuda {
namespace {

/// cuSOLVER's own major version is one behind CUDA's.
std::string file_name(int cuda_major) { return fmt::format("libcusolver.so.{}", cuda_major - 1); }

std::optional<Library> find_cusolver(int major) {
  if (const auto library = Library::find(file_name(major))) return library;
  // pip may put each library in a folder of its own. The loader finds by name those that are open already.
  Library::find(fmt::format("libcublas.so.{}", major), fmt::format("libcublasLt.so.{}", major));
  Library::find(fmt::format("libnvJitLink.so.{}", major));
  Library::find("libcusparse.so.12");
  return Library::find(file_name(major));
}

CusolverApi load_cusolver() {
  for (const int major : usable_majors()) {
    const auto found = find_cusolver(major);
    if (!found) continue;
    const Library& library = *found;
    CusolverApi api;
    STRIDA_CUSOLVER_ENTRY_POINTS(STRIDA_BIND_ENTRY_POINT)
    if (library.has("cusolverDnXgeev") && library.has("cusolverDnXsyevBatched")) {
      STRIDA_RECENT_CUSOLVER_ENTRY_POINTS(STRIDA_BIND_ENTRY_POINT)
    }
    return api;
  }
  const int major = usable_majors().front();
  fail<DeviceError>("linalg: cuSOLVER ({}), or the cuBLAS, cuSPARSE or nvJitLink that it needs, was not found. {}",
                    file_name(major), installation_advice("nvidia-cusolver", major, major - 1));
}

}  // namespace

const CusolverApi& cusolver() {
  static const CusolverApi api = load_cusolver();
  return api;
}

}  // namespace strida::cuda

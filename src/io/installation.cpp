// Describes the build, and the libraries that it has found.
#include "strida/installation.hpp"

#include <cblas.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <bit>
#include <filesystem>
#include <string_view>

#include "cpu/kernels/elements.hpp"
#include "cuda/library.hpp"
#include "strida/error.hpp"

// After elements.hpp, which chooses the targets that kernels are compiled for.
#include <hwy/targets.h>

namespace strida {
namespace {

std::string compiler() {
#ifdef __clang__
  return fmt::format("Clang {}.{}.{}", __clang_major__, __clang_minor__, __clang_patchlevel__);
#else
  return fmt::format("GCC {}.{}.{}", __GNUC__, __GNUC_MINOR__, __GNUC_PATCHLEVEL__);
#endif
}

std::string simd_target() {
  // Highway dispatches to the usable target with the lowest bit.
  const auto usable = static_cast<std::uint64_t>(hwy::SupportedTargets() & HWY_TARGETS);
  const std::int64_t target = usable == 0 ? HWY_STATIC_TARGET : std::int64_t{1} << std::countr_zero(usable);
  if (target == HWY_AVX3) return "AVX-512";
  return target == HWY_SCALAR || target == HWY_EMU128 ? "baseline" : hwy::TargetName(target);
}

/// The loader's paths keep the `..` of a run path, and the links by which a system chooses among versions.
std::string resolved(const std::string& path) {
  std::error_code error;
  const std::filesystem::path real = std::filesystem::canonical(path, error);
  return error ? path : real.string();
}

std::string file_holding(const void* address) {
  Dl_info place{};
  return dladdr(address, &place) != 0 ? resolved(place.dli_fname) : "";
}

/// `version_of` opens the library as its first use would. `file_name` may have a gap for the major version.
cuda::LibraryInfo inspect(const char* name, cuda::Version (*version_of)(), std::string_view file_name) {
  try {
    const cuda::Version version = version_of();
    const auto library = cuda::Library::find(fmt::format(fmt::runtime(file_name), version.major));
    return {name, version, library ? resolved(library->path()) : "", ""};
  } catch (const DeviceError& error) {
    // A message begins with the operation that usually meets it, which is beside the point here.
    const std::string_view message = error.what();
    const std::size_t colon = message.find(": ");
    return {name, std::nullopt, "", std::string(colon == std::string_view::npos ? message : message.substr(colon + 2))};
  }
}

}  // namespace

BuildInfo build_info() {
  // OpenBLAS writes its description into one static buffer.
  static const std::string blas = openblas_get_config();
  return {STRIDA_VERSION, compiler(), simd_target(), blas, file_holding(openblas_get_corename())};
}

std::vector<cuda::LibraryInfo> cuda::libraries() {
  return {
      inspect("driver", driver_version, "libcuda.so.1"),    inspect("NVRTC", nvrtc_version, "libnvrtc.so.{}"),
      inspect("cuBLAS", cublas_version, "libcublas.so.{}"), inspect("cuSOLVER", cusolver_version, "libcusolver.so.{}"),
      inspect("cuDNN", cudnn_version, "libcudnn.so.{}"),
  };
}

}  // namespace strida

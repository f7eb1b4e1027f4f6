// NVRTC compiles the kernels that go with the factorisations.
#include <gtest/gtest.h>

#include <array>

#include "cuda/compiler.hpp"
#include "cuda/handwritten.hpp"
#include "strida/error.hpp"

namespace strida::cuda {
namespace {

TEST(MatrixKernels, Compile) {
  try {
    require_compiler("sm_90");
  } catch (const DeviceError& error) {
    GTEST_SKIP() << error.what();
  }
  constexpr std::array<std::string_view, 2> files = {"matrices.hpp", "matrices.cuh"};
  for (const char* type : {"Addresses", "ConvertPivots<i32, i64>", "Adjoint<c128>", "FlagNotFinite<f32>",
                           "FillFlagged<c128>", "FactorQr<f32>", "FactorQr<c128>", "FormQ<f64>", "FormQ<c64>"}) {
    EXPECT_FALSE(compile(source_of({files, type}), "sm_90").empty()) << type;
  }
}

}  // namespace
}  // namespace strida::cuda

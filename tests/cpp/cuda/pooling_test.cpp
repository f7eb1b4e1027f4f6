// NVRTC compiles the kernels for pooling and folding.
#include "cuda/pooling.hpp"

#include <gtest/gtest.h>

#include "cuda/compiler.hpp"
#include "strida/error.hpp"

namespace strida::cuda {
namespace {

TEST(PoolingKernels, Compile) {
  try {
    require_compiler("sm_90");
  } catch (const DeviceError& error) {
    GTEST_SKIP() << error.what();
  }
  using enum rules::WindowWork;
  const rules::WindowAxis halved = {.length = 4, .windows = 2, .taps = 2, .stride = 2};
  const rules::WindowAxis wide = {.length = 2000, .windows = 1994, .taps = 7};
  const rules::WindowCall small = {.planes = 1, .axes = {{}, halved, halved}};
  const rules::WindowCall large = {.planes = 1, .axes = {wide, wide, wide}};
  for (const auto work : {Sum, Max, Pick, Spread, Route, Fold}) {
    EXPECT_FALSE(compile(source_of(pooling_kernel(work, float32, small)), "sm_90").empty());
    EXPECT_FALSE(compile(source_of(pooling_kernel(work, float64, large)), "sm_90").empty());
  }
}

}  // namespace
}  // namespace strida::cuda

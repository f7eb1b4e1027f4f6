// NVRTC compiles the kernels behind a convolution's gradient by its weight.
#include "cuda/weight_gradient.hpp"

#include <gtest/gtest.h>

#include "cuda/compiler.hpp"
#include "strida/error.hpp"

namespace strida::cuda {
namespace {

TEST(WeightGradientKernels, Compile) {
  try {
    require_compiler("sm_90");
  } catch (const DeviceError& error) {
    GTEST_SKIP() << error.what();
  }
  for (const Handwritten& kernel : {weight_gradient_kernel(32), weight_gradient_kernel(64), sum_of_parts_kernel()}) {
    EXPECT_FALSE(compile(source_of(kernel), "sm_90").empty());
  }
}

}  // namespace
}  // namespace strida::cuda

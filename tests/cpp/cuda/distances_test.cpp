// NVRTC compiles the kernels behind cdist.
#include "cuda/distances.hpp"

#include <gtest/gtest.h>

#include "cuda/compiler.hpp"
#include "strida/error.hpp"

namespace strida::cuda {
namespace {

TEST(DistanceKernels, Compile) {
  try {
    require_compiler("sm_90");
  } catch (const DeviceError& error) {
    GTEST_SKIP() << error.what();
  }
  using enum rules::PairTerm;
  for (const auto term : {AbsoluteDifference, Maximum, Mismatch}) {
    EXPECT_FALSE(compile(source_of(pair_sums_kernel(term, float32, false)), "sm_90").empty());
  }
  EXPECT_FALSE(compile(source_of(pair_sums_kernel(SquaredDifference, float64, true)), "sm_90").empty());
}

}  // namespace
}  // namespace strida::cuda

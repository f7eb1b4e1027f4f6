// NVRTC compiles the kernels that sort and search.
#include "cuda/sorting.hpp"

#include <gtest/gtest.h>

#include "cuda/compiler.hpp"
#include "strida/error.hpp"

namespace strida::cuda {
namespace {

TEST(SortingKernels, Compile) {
  try {
    require_compiler("sm_90");
  } catch (const DeviceError& error) {
    GTEST_SKIP() << error.what();
  }
  constexpr int shared_bytes = 227 << 10;
  for (const TiledKernel& tiled :
       {block_sort_kernel(float16), block_sort_kernel(int64), radix_histogram_kernel(float32, false),
        radix_histogram_kernel(int64, true), radix_pass_kernel(float32, false, false, shared_bytes),
        radix_pass_kernel(uint8, false, true, shared_bytes), radix_pass_kernel(float64, true, true, shared_bytes),
        search_kernel(int16), search_kernel(complex128)}) {
    EXPECT_FALSE(compile(source_of(tiled.kernel), "sm_90").empty()) << tiled.kernel.type;
  }
}

TEST(SortingKernels, FitTheSmallestSharedMemory) {
  constexpr int shared_bytes = 64 << 10;
  for (const DType dtype : {uint8, float16, float32, float64}) {
    for (const bool wide : {false, true}) {
      for (const bool positions : {false, true}) {
        const TiledKernel tiled = radix_pass_kernel(dtype, wide, positions, shared_bytes);
        EXPECT_LE(tiled.shared_bytes, shared_bytes) << tiled.kernel.type;
      }
    }
  }
}

}  // namespace
}  // namespace strida::cuda

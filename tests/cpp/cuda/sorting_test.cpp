// NVRTC compiles the kernels that sort and search.
#include "cuda/sorting.hpp"

#include <gtest/gtest.h>

#include "cuda/compiler.hpp"
#include "strida/error.hpp"
#include "strida/settings.hpp"
#include "temporary_folder.hpp"

namespace strida::cuda {
namespace {

TEST(SortingKernels, Compile) {
  try {
    require_compiler("sm_90");
  } catch (const DeviceError& error) {
    GTEST_SKIP() << error.what();
  }
  const TemporaryFolder folder;
  const std::string previous = cache_dir();
  set_cache_dir(folder.path());
  for (const TiledKernel& tiled :
       {block_sort_kernel(float16), block_sort_kernel(int64), radix_histogram_kernel(float32, false),
        radix_histogram_kernel(int64, true), radix_pass_kernel(float32, false, false),
        radix_pass_kernel(uint8, false, true), radix_pass_kernel(float64, true, true), search_kernel(int16),
        search_kernel(complex128)}) {
    EXPECT_NO_THROW(compile(source_of(tiled.kernel), "sm_90")) << tiled.kernel.type;
    EXPECT_LE(tiled.shared_bytes, 64 << 10) << tiled.kernel.type;
  }
  set_cache_dir(previous);
}

}  // namespace
}  // namespace strida::cuda

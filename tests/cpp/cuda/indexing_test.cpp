// NVRTC compiles each kernel of indexing by arrays.
#include "cuda/indexing.hpp"

#include <gtest/gtest.h>

#include <array>

#include "cuda/compiler.hpp"
#include "strida/error.hpp"

namespace strida::cuda {
namespace {

TEST(IndexingKernels, Compile) {
  try {
    require_compiler("sm_90");
  } catch (const DeviceError& error) {
    GTEST_SKIP() << error.what();
  }
  using indexing::Action;
  using rules::Combine;
  std::array<IndexStream, 3> three;
  three[1].dtype = uint8;
  three[2].dtype = int32;
  const std::span one(three.data(), 1);
  for (const Handwritten& kernel : {
           indexed_kernel(Action::Gather, "Chunk<16>", false, 2, one),
           indexed_kernel(Action::Gather, "Chunk<1>", true, 4, three),
           indexed_kernel(Action::Survey, "Chunk<4>", false, 1, one),
           indexed_kernel(Action::Survey, "Chunk<4>", true, 2, three),
           indexed_kernel(Action::Store, "Chunk<2>", false, 1, one),
           indexed_kernel(Action::StoreClaimed, "Chunk<8>", true, 1, one),
           indexed_kernel(Action::AtomicAdd, "u64", false, 1, one),
           combine_runs_kernel(float32, Combine::Add, int32),
           combine_runs_kernel(complex128, Combine::Maximum, int64),
           combine_runs_kernel(uint8, Combine::Xor, int32),
       }) {
    EXPECT_FALSE(compile(source_of(kernel), "sm_90").empty()) << kernel.type;
  }
}

}  // namespace
}  // namespace strida::cuda

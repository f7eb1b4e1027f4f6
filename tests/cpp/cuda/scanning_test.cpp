// NVRTC compiles each kernel of scans, selection and tallies.
#include "cuda/scanning.hpp"

#include <gtest/gtest.h>

#include "cuda/compiler.hpp"
#include "strida/error.hpp"

namespace strida::cuda {
namespace {

void expect_compiles(std::initializer_list<Handwritten> kernels) {
  try {
    require_compiler("sm_90");
  } catch (const DeviceError& error) {
    GTEST_SKIP() << error.what();
  }
  for (const Handwritten& kernel : kernels) EXPECT_FALSE(compile(source_of(kernel), "sm_90").empty()) << kernel.type;
}

TEST(ScanningKernels, Scans) {
  expect_compiles({
      row_scan_kernel({}),
      row_scan_kernel({.source_dtype = bool_, .dtype = int64, .outer = 2}),
      row_scan_kernel({.operation = Running::Xor, .source_dtype = bool_, .dtype = bool_}),
      row_scan_kernel({.operation = Running::LogAddExp, .source_dtype = float16, .dtype = float16}),
      row_scan_kernel({.operation = Running::Fmax, .source_dtype = complex128, .dtype = complex128, .outer = 2}),
      column_scan_kernel({.source_dtype = bfloat16, .dtype = bfloat16}, true),
      column_scan_kernel({.operation = Running::Multiply, .dtype = complex64}, false),
  });
}

TEST(ScanningKernels, Selection) {
  expect_compiles({mark_kernel(true), mark_kernel(false), select_kernel(0, true), select_kernel(1, true),
                   select_kernel(4, true), select_kernel(16, false)});
}

TEST(ScanningKernels, Tallies) {
  const float edge = 0;
  expect_compiles({
      tally_kernel({.dtype = uint8, .bins = 256}, TallyPass::Count),
      tally_kernel({.dtype = float16, .edges = &edge, .edge_dtype = float32, .bins = 1 << 20}, TallyPass::Count),
      tally_kernel({.weight_dtype = float32, .bins = 10}, TallyPass::Measure),
      tally_kernel({.weight_dtype = int8, .bins = 10}, TallyPass::Sum),
      finish_tally_kernel(),
  });
}

}  // namespace
}  // namespace strida::cuda

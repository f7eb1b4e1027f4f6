// The kernels that sort and search, for each dtype.
#pragma once

#include <cstdint>

#include "cuda/handwritten.hpp"

namespace strida::cuda {

/// A kernel, and how many elements one block of it takes at a time.
struct TiledKernel {
  Handwritten kernel;
  int tile = 0;
  std::uint32_t shared_bytes = 0;
};

TiledKernel block_sort_kernel(DType dtype);
/// `wide` is for rows of 2^30 elements or more, and arrays of 2^32.
TiledKernel radix_histogram_kernel(DType dtype, bool wide);
TiledKernel radix_pass_kernel(DType dtype, bool wide, bool positions, int max_shared_bytes);
TiledKernel search_kernel(DType dtype);

}  // namespace strida::cuda

// The variants of the kernels in kernels/indexing.cuh.
#pragma once

#include <string_view>

#include "cuda/handwritten.hpp"
#include "cuda/kernels/indexing_parameters.hpp"
#include "program/indexing.hpp"

namespace strida::cuda {

/// The kernel that moves words of the type `word`. If `wide`, its offsets have 64 bits.
Handwritten indexed_kernel(indexing::Action action, std::string_view word, bool wide, std::size_t rank,
                           std::span<const IndexStream> indices);
Handwritten combine_runs_kernel(DType dtype, rules::Combine combine, DType offset_dtype);

}  // namespace strida::cuda

// The kernels for distances between all pairs of rows.
#pragma once

#include "cuda/handwritten.hpp"
#include "program/distance_rules.hpp"

namespace strida::cuda {

Handwritten pair_sums_kernel(rules::PairTerm term, DType dtype, bool from_products);

}  // namespace strida::cuda

// The kernels for pooling and folding.
#pragma once

#include "cuda/handwritten.hpp"
#include "program/pooling_rules.hpp"

namespace strida::cuda {

Handwritten pooling_kernel(rules::WindowWork work, DType dtype, const rules::WindowCall& call);

}  // namespace strida::cuda

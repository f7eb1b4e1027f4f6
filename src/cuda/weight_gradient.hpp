// Strida's own kernel for a convolution's gradient by its weight. It stands in where cuDNN's fastest engine adds
// atomically, in no fixed order, since the repeatable engines are then several times slower.
#pragma once

#include "cuda/context.hpp"
#include "cuda/handwritten.hpp"
#include "program/convolution.hpp"

namespace strida::cuda {

/// float32 in C order, with one group, and within 32-bit indices.
bool suits_weight_gradient_kernel(const ConvolutionShape& shape);
void sum_weight_gradient(Context& context, const Convolution& convolution);

/// `side` is 32 or 64.
Handwritten weight_gradient_kernel(int side);
Handwritten sum_of_parts_kernel();

}  // namespace strida::cuda

// A GPU's routines. Each is made once for each queue, loads nothing until it is used, and is never destroyed.
#pragma once

#include "cuda/context.hpp"
#include "program/routines.hpp"

namespace strida::cuda {

class Blas;

Convolutions& make_convolutions(Context& context, Blas& blas);
Distances& make_distances(Context& context);
Indexing& make_indexing(Context& context);
LinearAlgebra& make_linear_algebra(Context& context, Blas& blas);
Pooling& make_pooling(Context& context);
Scanning& make_scanning(Context& context);
Sorting& make_sorting(Context& context);

}  // namespace strida::cuda

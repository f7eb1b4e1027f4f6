// Factorisations of matrices, on a GPU.
#include "program/linear_algebra.hpp"

#include "cuda/routines.hpp"

namespace strida::cuda {

LinearAlgebra& make_linear_algebra(Context& /*context*/) { return *new LinearAlgebra; }

}  // namespace strida::cuda

// Distances between all pairs of rows, on a GPU.
#include "program/distances.hpp"

#include "cuda/routines.hpp"

namespace strida::cuda {

Distances& make_distances(Context& /*context*/) { return *new Distances; }

}  // namespace strida::cuda

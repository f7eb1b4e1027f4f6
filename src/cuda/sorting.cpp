// Sorting and searching, on a GPU.
#include "program/sorting.hpp"

#include "cuda/routines.hpp"

namespace strida::cuda {

Sorting& make_sorting(Context& /*context*/) { return *new Sorting; }

}  // namespace strida::cuda

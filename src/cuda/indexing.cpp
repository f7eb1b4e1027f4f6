// Reading and writing at positions that an array holds, on a GPU.
#include "program/indexing.hpp"

#include "cuda/routines.hpp"

namespace strida::cuda {

Indexing& make_indexing(Context& /*context*/) { return *new Indexing; }

}  // namespace strida::cuda

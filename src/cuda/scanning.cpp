// Running totals, selection and counting, on a GPU.
#include "program/scanning.hpp"

#include "cuda/routines.hpp"

namespace strida::cuda {

Scanning& make_scanning(Context& /*context*/) { return *new Scanning; }

}  // namespace strida::cuda

// The CPU's routines. Each is made once and, like the back end, never destroyed.
#pragma once

#include "program/routines.hpp"

namespace strida::cpu {

Convolutions& make_convolutions();
Distances& make_distances();
Indexing& make_indexing();
LinearAlgebra& make_linear_algebra();
Pooling& make_pooling();
Scanning& make_scanning();
Sorting& make_sorting();

}  // namespace strida::cpu

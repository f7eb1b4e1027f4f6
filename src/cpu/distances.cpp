// Distances between all pairs of rows, on the CPU.
#include "program/distances.hpp"

#include "cpu/routines.hpp"

namespace strida::cpu {

Distances& make_distances() { return *new Distances; }

}  // namespace strida::cpu

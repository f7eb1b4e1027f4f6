// Sorting and searching, on the CPU.
#include "program/sorting.hpp"

#include "cpu/routines.hpp"

namespace strida::cpu {

Sorting& make_sorting() { return *new Sorting; }

}  // namespace strida::cpu

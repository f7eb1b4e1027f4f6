// Reading and writing at positions that an array holds, on the CPU.
#include "program/indexing.hpp"

#include "cpu/routines.hpp"

namespace strida::cpu {

Indexing& make_indexing() { return *new Indexing; }

}  // namespace strida::cpu

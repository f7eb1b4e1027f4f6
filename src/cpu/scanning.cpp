// Running totals, selection and counting, on the CPU.
#include "program/scanning.hpp"

#include "cpu/routines.hpp"

namespace strida::cpu {

Scanning& make_scanning() { return *new Scanning; }

}  // namespace strida::cpu

// Factorisations of matrices, on the CPU.
#include "program/linear_algebra.hpp"

#include "cpu/routines.hpp"

namespace strida::cpu {

LinearAlgebra& make_linear_algebra() { return *new LinearAlgebra; }

}  // namespace strida::cpu

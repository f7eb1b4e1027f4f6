// The parts of the extension. Each defines some functions of `Strida::Native`.
#pragma once

#include "guard.hpp"

namespace strida::ruby {

void define_arrays(VALUE array_class);
void define_computations();
void define_matrices();
void define_layers();
void define_cuda();

}  // namespace strida::ruby

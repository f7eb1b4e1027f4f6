// Pooling with 2 x 2 windows that tile the images, a vector of windows at a time.
#pragma once

#include <cstdint>

#include "program/pooling_rules.hpp"
#include "strida/dtype.hpp"

namespace strida::cpu {

bool suits_halving(rules::WindowWork work, const rules::WindowCall& call);
/// Does the work for `count` planes, from `first` on.
void run_halving(rules::WindowWork work, DType dtype, const rules::WindowCall& call, std::int64_t first,
                 std::int64_t count);

}  // namespace strida::cpu

// The sums over all pairs of rows that `cdist` is made of, by kernels that keep a tile of the result in registers.
#pragma once

#include "program/distance_rules.hpp"
#include "strida/array.hpp"

namespace strida::ops {

/// Whether those kernels suit these matrices. If not, a fused reduction does better.
bool suits_pair_sums(const Array& x, const Array& y);

/// The sums of `term`, or with `root` their square roots. Both matrices are float32, or both float64.
Array pair_sums(rules::PairTerm term, const Array& x, const Array& y, bool root = false);

}  // namespace strida::ops

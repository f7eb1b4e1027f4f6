// The rules of the kernels that sum over all pairs of rows. Each finishes the step that ran the kernel.
#pragma once

#include "engine/tracing.hpp"
#include "program/distance_rules.hpp"
#include "strida/array.hpp"

namespace strida::ops::gradients {

/// Each gradient is laid out as its operand is, so that no transposing follows.
Array record_product(tracing::Step& step, const Array& left, const Array& right, const Array& product);

/// For `pair_sums`. Points that coincide give each other no gradient.
Array record_pair_sums(tracing::Step& step, const Array& sums, rules::PairTerm term, const Array& x, const Array& y,
                       bool root);

}  // namespace strida::ops::gradients

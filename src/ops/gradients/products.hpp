// The rules of sums over pairs: matrix products, distances and convolutions. Each finishes its operation's step.
#pragma once

#include <cstdint>

#include "engine/tracing.hpp"
#include "program/distance_rules.hpp"
#include "strida/array.hpp"

namespace strida::ops::gradients {

/// Each gradient is laid out as its operand is, so that no transposing follows.
Array record_product(tracing::Step& step, const Array& left, const Array& right, const Array& product);

/// For `pair_sums`. Points that coincide give each other no gradient.
Array record_pair_sums(tracing::Step& step, const Array& sums, rules::PairTerm term, const Array& x, const Array& y,
                       bool root);

/// `sums` has the products of `taps` with each stretch of `signal`, the first of which starts `before` it does.
Array record_correlation(tracing::Step& step, const Array& sums, const Array& signal, const Array& taps,
                         std::int64_t before);

}  // namespace strida::ops::gradients

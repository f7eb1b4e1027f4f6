// The rules of running totals.
#pragma once

#include <cstddef>

#include "engine/tracing.hpp"
#include "program/scanning.hpp"
#include "strida/array.hpp"

namespace strida::ops::gradients {

/// Finishes the step that made `totals` of its input `x`.
Array record_scan(tracing::Step& step, const Array& totals, const Array& x, Running operation, std::size_t axis);

}  // namespace strida::ops::gradients

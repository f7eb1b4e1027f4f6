// The gradient rule of each elementwise primitive.
#pragma once

#include <span>

#include "engine/tracing.hpp"

namespace strida::autodiff {

/// Ends `step`, which applied `primitive` to `operands` and made `result`.
Array record_primitive(tracing::Step& step, Primitive primitive, std::span<const Operand> operands, Array result);

}  // namespace strida::autodiff

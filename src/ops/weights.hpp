// The weights of averages and quantiles.
#pragma once

#include <string_view>

#include "strida/array.hpp"
#include "strida/options.hpp"

namespace strida::ops {

/// A view of `weights` that broadcasts against `x`. They have its shape, or just the lengths of the `given` axes.
Array aligned_weights(std::string_view name, const Array& x, const Array& weights, const Axes& given);

}  // namespace strida::ops

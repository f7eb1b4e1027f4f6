// The sub-arrays that lie along a set of axes, for functions that take one axis or broadcast by position.
#pragma once

#include <string_view>

#include "core/layout.hpp"
#include "strida/array.hpp"
#include "strida/reductions.hpp"

namespace strida::executor {

/// Whether `x` has an axis for each of `axes`, or is a vector with an element for each position along them in `shape`.
bool lies_along(const Array& x, const Shape& shape, const Dims& axes);
/// `x` with the rank of `shape`, where its axis `i` becomes axis `axes[i]`. The axes are positions.
Array laid_along(std::string_view name, const Array& x, const Shape& shape, const Dims& axes);

/// `x` with `axes` merged, in C order, into one last axis.
Array merged(const Array& x, AxisMask axes);

using Search = Array (*)(const Array&, const ArgReduceOptions&);

/// `search` along any set of axes. Positions count through each sub-array in C order.
Array search_along(Search search, const Array& x, const Axes& axes, bool keepdims);

}  // namespace strida::executor

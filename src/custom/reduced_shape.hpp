// The shape of a reduction's result.
#pragma once

#include "core/layout.hpp"

namespace strida::custom {

inline Shape reduced_shape(const Shape& shape, AxisMask axes, bool keepdims) {
  Shape result;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!has_axis(axes, axis) || keepdims) result.push_back(has_axis(axes, axis) ? 1 : shape[axis]);
  }
  return result;
}

}  // namespace strida::custom

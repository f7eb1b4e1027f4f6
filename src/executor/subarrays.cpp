#include "executor/subarrays.hpp"

#include <algorithm>

#include "ops/checks.hpp"
#include "ops/views.hpp"
#include "strida/manipulation.hpp"

namespace strida::executor {

using namespace ops;

namespace {

Shape lengths_along(const Shape& shape, const Dims& axes) {
  Shape lengths;
  for (const std::int64_t axis : axes) lengths.push_back(shape[axis]);
  return lengths;
}

}  // namespace

bool lies_along(const Array& x, const Shape& shape, const Dims& axes) {
  return x.shape().size() == axes.size() || (x.ndim() == 1 && x.size() == element_count(lengths_along(shape, axes)));
}

Array laid_along(std::string_view name, const Array& x, const Shape& shape, const Dims& axes) {
  const Shape lengths = lengths_along(shape, axes);
  const bool has_rank = x.shape().size() == axes.size();
  Shape common = lengths;
  if (!lies_along(x, shape, axes) || (has_rank && !broadcast_with(common, x.shape()))) {
    fail<ValueError>("{}: an input of shape {} cannot lie along axes {} of shape {}", name, x.shape(), axes, shape);
  }
  Dims order;
  AxisMask others = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto* found = std::ranges::find(axes, static_cast<std::int64_t>(axis));
    if (found != axes.end()) {
      order.push_back(found - axes.begin());
    } else {
      others |= axis_bit(axis);
    }
  }
  return with_axes(permuted(has_rank ? x : reshape(x, lengths), order), others);
}

Array merged(const Array& x, AxisMask axes) {
  Dims order;
  Dims inner;
  for (std::size_t axis = 0; axis < x.shape().size(); ++axis) {
    (has_axis(axes, axis) ? inner : order).push_back(static_cast<std::int64_t>(axis));
  }
  Shape shape = lengths_along(x.shape(), order);
  shape.push_back(element_count(lengths_along(x.shape(), inner)));
  for (const std::int64_t axis : inner) order.push_back(axis);
  return reshape(permuted(x, order), shape);
}

Array search_along(Search search, const Array& x, const Axes& axes, bool keepdims) {
  if (!axes.has_value()) return search(x, {.keepdims = keepdims});
  if ((*axes).size() == 1) return search(x, {(*axes)[0], keepdims});
  const AxisMask mask = axis_mask("search", axes, x.shape().size());
  const Array positions = search(merged(x, mask), {.axis = -1});
  return keepdims ? with_axes(positions, mask) : positions;
}

}  // namespace strida::executor

#include "ops/weights.hpp"

#include "ops/checks.hpp"
#include "ops/views.hpp"
#include "strida/manipulation.hpp"

namespace strida::ops {

Array aligned_weights(std::string_view name, const Array& x, const Array& weights, const Axes& given) {
  if (weights.shape() == x.shape()) return weights;
  if (!given.has_value()) {
    fail<TypeError>("{}: weights of shape {} need an axis to go with shape {}", name, weights.shape(), x.shape());
  }
  const Dims axes = checked_axes(name, *given, x.shape().size());
  Shape lengths;
  Dims leading;
  for (const std::int64_t axis : axes) {
    leading.push_back(std::ssize(lengths));
    lengths.push_back(x.shape()[static_cast<std::size_t>(axis)]);
  }
  if (weights.shape() != lengths) {
    fail<ValueError>("{}: weights of shape {} do not match axes {} of shape {}", name, weights.shape(), axes,
                     x.shape());
  }
  return moveaxis(with_axes(weights, axis_bit(x.shape().size()) - axis_bit(axes.size())), leading, axes);
}

}  // namespace strida::ops

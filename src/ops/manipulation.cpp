// The operations that give another view of the same elements wherever they can.
#include "strida/manipulation.hpp"

#include <algorithm>
#include <array>

#include "engine/engine.hpp"
#include "ops/checks.hpp"
#include "ops/views.hpp"

namespace strida {

using namespace ops;

namespace {

Dims identity_permutation(std::size_t rank) {
  Dims axes;
  for (std::size_t axis = 0; axis < rank; ++axis) axes.push_back(static_cast<std::int64_t>(axis));
  return axes;
}

Dims reversed(Dims dims) {
  std::reverse(dims.begin(), dims.end());
  return dims;
}

/// `shape` with its -1 worked out, checked against the size of `x`.
Shape completed_shape(const Array& x, const Shape& given) {
  Shape shape = given;
  auto* unknown = std::find(shape.begin(), shape.end(), -1);
  if (unknown != shape.end()) *unknown = 1;
  if (std::any_of(shape.begin(), shape.end(), [](std::int64_t extent) { return extent < 0; })) {
    fail<ValueError>("reshape: shape {} may have one length of -1 and no other negative one", given);
  }
  check_shape("reshape", shape, x.dtype());
  const std::int64_t known = element_count(shape);
  if (unknown != shape.end() && known != 0) *unknown = x.size() / known;
  if (element_count(shape) != x.size() || (unknown != shape.end() && known == 0)) {
    fail<ValueError>("reshape: cannot reshape an array of shape {} into shape {}", x.shape(), given);
  }
  return shape;
}

Array checked_permutation(std::string_view name, const Array& x, const Dims& axes) {
  if (axes.size() != x.shape().size()) {
    fail<ValueError>("{}: axes {} do not match an array of shape {}", name, axes, x.shape());
  }
  return permuted(x, checked_axes(name, axes, axes.size()));
}

}  // namespace

Array reshape(const Array& x, const Shape& shape, const ReshapeOptions& options) {
  if (options.order == Order::K) fail<ValueError>("reshape: the order must be C, F or A, not K");
  const Shape target = completed_shape(x, shape);
  if (resolve_order(options.order, x) == Order::F) {
    return transpose(reshape(transpose(x), reversed(target), {.copy = options.copy}));
  }
  if (options.copy != true) {
    const Layout& layout = engine::layout(x);
    if (const auto strides = reshaped_strides(layout, target)) {
      return engine::view(x, {target, *strides, layout.offset});
    }
    if (options.copy == false) {
      fail<ValueError>("reshape: shape {} with strides {} cannot become {} without a copy", x.shape(), x.strides(),
                       shape);
    }
  }
  return reshape(x.copy(), target);
}

Array ravel(const Array& x, const RavelOptions& options) {
  const Order order = resolve_order(options.order, x);
  const Array ordered = order == Order::C   ? x
                        : order == Order::F ? transpose(x)
                                            : permuted(x, axis_order(x.shape(), std::array{&x.strides()}));
  return reshape(ordered.is_c_contiguous() ? ordered : ordered.copy(), x.size());
}

Array permute_dims(const Array& x, const Dims& axes) { return checked_permutation("permute_dims", x, axes); }

Array transpose(const Array& x, const Axes& axes) {
  if (axes.has_value()) return checked_permutation("transpose", x, *axes);
  return permuted(x, reversed(identity_permutation(x.shape().size())));
}

Array matrix_transpose(const Array& x) {
  if (x.ndim() < 2) fail<ValueError>("matrix_transpose: needs at least two axes, got shape {}", x.shape());
  return swapaxes(x, -1, -2);
}

Array swapaxes(const Array& x, std::int64_t axis1, std::int64_t axis2) {
  Dims axes = identity_permutation(x.shape().size());
  std::swap(axes[checked_axis("swapaxes", axis1, axes.size())], axes[checked_axis("swapaxes", axis2, axes.size())]);
  return permuted(x, axes);
}

Array moveaxis(const Array& x, const Dims& source, const Dims& destination) {
  const std::size_t rank = x.shape().size();
  const Dims from = checked_axes("moveaxis", source, rank);
  const Dims to = checked_axes("moveaxis", destination, rank);
  if (from.size() != to.size()) {
    fail<ValueError>("moveaxis: source {} and destination {} differ in length", source, destination);
  }
  Dims axes = Dims::filled(rank, -1);
  for (std::size_t i = 0; i < from.size(); ++i) axes[static_cast<std::size_t>(to[i])] = from[i];
  for (const std::int64_t axis : identity_permutation(rank)) {
    if (std::find(from.begin(), from.end(), axis) == from.end()) *std::find(axes.begin(), axes.end(), -1) = axis;
  }
  return permuted(x, axes);
}

Array expand_dims(const Array& x, const Dims& axis) {
  const std::size_t rank = x.shape().size() + axis.size();
  check_rank("expand_dims", rank);
  return with_axes(x, axis_mask("expand_dims", axis, rank));
}

Array squeeze(const Array& x, const AxisOptions& options) {
  const Shape& shape = x.shape();
  if (shape.empty() && names_only_axis(options.axis)) return without_axes(x, 0);
  AxisMask axes = axis_mask("squeeze", options.axis, shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!has_axis(axes, axis) || shape[axis] == 1) continue;
    if (options.axis.has_value()) fail<ValueError>("squeeze: axis {} of shape {} is not of length one", axis, shape);
    axes &= ~axis_bit(axis);
  }
  return without_axes(x, axes);
}

Array flip(const Array& x, const AxisOptions& options) {
  Layout layout = engine::layout(x);
  const AxisMask axes = axis_mask("flip", options.axis, layout.shape.size());
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    if (!has_axis(axes, axis) || x.size() == 0) continue;
    layout.offset += (layout.shape[axis] - 1) * layout.strides[axis];
    layout.strides[axis] = -layout.strides[axis];
  }
  // NumPy gives a scalar for a 0-d array, which later writes do not reach.
  return x.ndim() == 0 ? x.copy() : engine::view(x, layout);
}

Array broadcast_to(const Array& x, const Shape& shape) {
  check_shape("broadcast_to", shape, x.dtype());
  if (!broadcasts_to(x.shape(), shape)) {
    fail<ValueError>("broadcast_to: cannot broadcast shape {} to {}", x.shape(), shape);
  }
  const Layout& layout = engine::layout(x);
  return engine::view(x, {shape, broadcast_strides(layout, shape), layout.offset}, /*writable=*/false);
}

Shape broadcast_shapes(std::span<const Shape> shapes) {
  Shape result;
  for (const Shape& shape : shapes) {
    check_shape("broadcast_shapes", shape, bool_);
    if (!broadcast_with(result, shape)) {
      fail<ValueError>("broadcast_shapes: shapes {} and {} cannot be broadcast together", result, shape);
    }
  }
  check_shape("broadcast_shapes", result, bool_);
  return result;
}

Shape broadcast_shapes(const Shape& a, const Shape& b) { return broadcast_shapes(std::array{a, b}); }

Array view(const Array& x, DType dtype) {
  Layout layout = engine::layout(x);
  const auto old_size = static_cast<std::int64_t>(itemsize(x.dtype()));
  const auto new_size = static_cast<std::int64_t>(itemsize(dtype));
  if (old_size == new_size) return engine::view_as(x, layout, dtype);

  const auto refuse = [&](std::string_view reason) {
    fail<ValueError>("view: cannot view {} of shape {} and strides {} as {}: {}", x.dtype(), x.shape(), x.strides(),
                     dtype, reason);
  };
  if (layout.shape.empty()) refuse("a 0-d array must keep its item size");
  const bool is_empty = x.size() == 0;
  if (!is_empty && layout.shape.back() != 1 && layout.strides.back() != 1) refuse("the last axis is not contiguous");
  if (layout.shape.back() * old_size % new_size != 0) refuse("the last axis does not hold a whole number of items");
  layout.shape.back() = layout.shape.back() * old_size / new_size;
  if (is_empty) {
    check_shape("view", layout.shape, dtype);
    return engine::view_as(x, {layout.shape, c_strides(layout.shape), 0}, dtype);
  }
  const auto rescale = [&](std::int64_t& elements, bool matters) {
    if (matters && elements * old_size % new_size != 0) refuse("the items would not be aligned");
    elements = elements * old_size / new_size;
  };
  rescale(layout.offset, true);
  for (std::size_t axis = 0; axis + 1 < layout.shape.size(); ++axis) {
    rescale(layout.strides[axis], layout.shape[axis] > 1);
  }
  layout.strides.back() = 1;
  return engine::view_as(x, layout, dtype);
}

}  // namespace strida

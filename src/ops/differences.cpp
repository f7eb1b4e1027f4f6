// Differences as arithmetic on shifted slices.
#include "strida/differences.hpp"

#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/views.hpp"
#include "strida/conversion.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/reductions.hpp"

namespace strida {

using namespace ops;

namespace {

Array extended(const Array& x, std::size_t axis, const DiffOptions& options) {
  if (!options.prepend && !options.append) return x;
  Shape layer = x.shape();
  layer[axis] = 1;
  std::vector<Array> parts;
  for (const std::optional<Array>& part : {options.prepend, std::optional(x), options.append}) {
    if (part) parts.push_back(part->ndim() == 0 ? broadcast_to(*part, layer) : *part);
  }
  return concat(parts, {.axis = static_cast<std::int64_t>(axis)});
}

/// Integers are subtracted before they are rounded, or times in nanoseconds would lose their gaps.
Array gaps_between(const Array& coordinates) {
  if (!is_integer(coordinates.dtype())) return diff(asarray(coordinates, {.dtype = inexact(coordinates.dtype())}));
  const Array rise = diff(coordinates.astype(uint64));
  const Array falls = coordinates[Slice{1}] < coordinates[Slice{0, -1}];
  return where(falls, -(-rise).astype(float64), rise.astype(float64));
}

/// The first, inner and last parts of the derivative of `x` along one axis.
class Stencil {
 public:
  Stencil(const Array& x, std::size_t axis, std::int64_t edge_order)
      : x_(x), axis_(axis), length_(x.shape()[axis]), is_first_order_(edge_order == 1) {}

  std::vector<Array> with_step(const Operand& step) const {
    const Array inner = central(step);
    if (is_first_order_) return {(at(1) - at(0)) / step, inner, (at(-1) - at(-2)) / step};
    return {(-1.5 * at(0) + 2 * at(1) - 0.5 * at(2)) / step, inner, (0.5 * at(-3) - 2 * at(-2) + 1.5 * at(-1)) / step};
  }

  std::vector<Array> with_coordinates(const Array& coordinates) const {
    if (coordinates.shape() != Shape(length_)) {
      fail<ValueError>("gradient: coordinates of shape {} do not match axis {} of shape {}", coordinates.shape(), axis_,
                       x_.shape());
    }
    const Array steps = with_axes(gaps_between(coordinates), axis_bit(x_.shape().size() - axis_) - 2);
    const Array first = steps[Slice{0, 1}];
    const Array last = steps[Slice{-1}];
    const Array before = steps[Slice{0, -1}];
    const Array after = steps[Slice{1}];
    const Array uneven = -after / (before * (before + after)) * part(0, -2) +
                         (after - before) / (before * after) * part(1, -1) +
                         before / (after * (before + after)) * part(2, length_);
    // With even steps the middle element has no weight, so a NaN there must not reach the result.
    const Array inner = where(all(steps == first), central(before), uneven);
    if (is_first_order_) return {(at(1) - at(0)) / first, inner, (at(-1) - at(-2)) / last};
    return {one_sided(0, 1, first, steps[Slice{1, 2}]), inner, -one_sided(-1, -1, last, steps[Slice{-2, -1}])};
  }

 private:
  Array part(std::int64_t start, std::int64_t stop) const { return sliced(x_, axis_, start, stop); }
  Array at(std::int64_t position) const { return part(position, position == -1 ? length_ : position + 1); }

  Array central(const Operand& step) const {
    const Array rise = part(2, length_) - part(0, -2);
    // Doubling a weak step on the host keeps it weak.
    if (is_weak(step) && !is_complex(step.scalar().dtype())) return rise / (2 * step.scalar().to<double>());
    return rise / step / 2;
  }

  /// The slope, going inward from `edge`, of the parabola through three elements that are `near` and then `far` apart.
  Array one_sided(std::int64_t edge, std::int64_t inward, const Array& near, const Array& far) const {
    return -(2 * near + far) / (near * (near + far)) * at(edge) + (near + far) / (near * far) * at(edge + inward) -
           near / (far * (near + far)) * at(edge + 2 * inward);
  }

  const Array& x_;
  std::size_t axis_;
  std::int64_t length_;
  bool is_first_order_;
};

bool is_step(const Operand& spacing) { return !spacing.is_array() || spacing.array().ndim() == 0; }

}  // namespace

Array diff(const Array& x, const DiffOptions& options) try {
  if (options.n == 0) return x;
  if (options.n < 0) fail<ValueError>("diff: the order, {}, is negative", options.n);
  if (x.ndim() == 0) fail<ValueError>("diff: a 0-d array has no neighbouring elements");
  const std::size_t axis = checked_axis("diff", options.axis, x.shape().size());
  Array result = extended(x, axis, options);
  const std::int64_t length = result.shape()[axis];
  if (options.n >= length || result.size() == 0) return copy(sliced(result, axis, options.n, length));
  for (std::int64_t round = 0; round < options.n; ++round) {
    const Array later = sliced(result, axis, 1, length);
    const Array earlier = sliced(result, axis, 0, -1);
    result = result.dtype() == bool_ ? later != earlier : later - earlier;
  }
  return result;
} catch (...) {
  rethrow_as("diff");
}

std::vector<Array> gradient(const Array& x, std::span<const Operand> spacings, const GradientOptions& options) try {
  Dims axes = options.axis.has_value() ? checked_axes("gradient", *options.axis, x.shape().size()) : Dims();
  for (int axis = 0; axis < x.ndim() && !options.axis.has_value(); ++axis) axes.push_back(axis);
  const bool shares_step = spacings.empty() || (spacings.size() == 1 && is_step(spacings[0]));
  if (!shares_step && spacings.size() != axes.size()) {
    fail<TypeError>("gradient: {} spacings do not match axes {}", spacings.size(), axes);
  }
  if (options.edge_order != 1 && options.edge_order != 2) {
    fail<ValueError>("gradient: edge_order must be 1 or 2, not {}", options.edge_order);
  }
  const Array values = asarray(x, {.dtype = inexact(x.dtype())});
  std::vector<Array> derivatives;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const auto axis = static_cast<std::size_t>(axes[i]);
    if (x.shape()[axis] <= options.edge_order) {
      fail<ValueError>("gradient: axis {} of shape {} is too short for edge_order {}", axis, x.shape(),
                       options.edge_order);
    }
    const Operand spacing = spacings.empty() ? Operand(1.0) : spacings[shares_step ? 0 : i];
    if (x.dtype() == bool_ && (is_step(spacing) || options.edge_order == 1)) {
      fail<TypeError>("gradient: cannot subtract bool elements");
    }
    const Stencil stencil(values, axis, options.edge_order);
    const std::vector<Array> parts =
        is_step(spacing) ? stencil.with_step(spacing) : stencil.with_coordinates(spacing.array());
    derivatives.push_back(concat(parts, {axes[i], values.dtype(), Casting::Unsafe}));
  }
  return derivatives;
} catch (...) {
  rethrow_as("gradient");
}

Array ediff1d(const Array& x, const Ediff1dOptions& options) try {
  const Array flat = reshape(x, x.size());
  Array differences = sliced(flat, 0, 1, flat.size()) - sliced(flat, 0, 0, -1);
  if (!options.to_begin && !options.to_end) return differences;
  const Array none = sliced(flat, 0, 0, 0);
  return concat({options.to_begin.value_or(none), differences, options.to_end.value_or(none)},
                {.axis = std::nullopt, .dtype = x.dtype()});
} catch (...) {
  rethrow_as("ediff1d");
}

Array trapezoid(const Array& y, const TrapezoidOptions& options) try {
  const std::size_t rank = y.shape().size();
  const std::size_t axis = checked_axis("trapezoid", options.axis, rank);
  Array steps;
  if (options.x && options.x->ndim() == 1) {
    steps = with_axes(diff(*options.x), (axis_bit(rank) - 1) & ~axis_bit(axis));
  } else if (options.x) {
    steps = diff(*options.x, {.axis = options.axis});
  }
  const Array heights = sliced(y, axis, 1, y.shape()[axis]) + sliced(y, axis, 0, -1);
  return sum(multiply(options.x ? Operand(steps) : options.dx, heights) / 2.0, {.axis = options.axis});
} catch (...) {
  rethrow_as("trapezoid");
}

}  // namespace strida

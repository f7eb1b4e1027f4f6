// A ufunc's `reduce`, `reduceat` and `outer`. Reductions that the engine has run as one kernel; any other function
// whose order does not matter runs as a tree of elementwise steps, and the rest go element by element.
#include "strida/ufunc_methods.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <vector>

#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/gathering.hpp"
#include "ops/masking.hpp"
#include "ops/views.hpp"
#include "strida/conversion.hpp"
#include "strida/creation.hpp"
#include "strida/manipulation.hpp"
#include "strida/masked.hpp"
#include "strida/operators.hpp"

namespace strida {

using namespace ops;

namespace {

/// A function whose result does not depend on the order of the elements, but for rounding.
struct Reorderable {
  std::string_view name;
  std::optional<Scalar> identity = std::nullopt;
  Array (*total)(const Array&, const SumOptions&, const Terms&) = nullptr;
  Array (*select)(const Array&, const ReduceOptions&, const Terms&) = nullptr;
};

const Reorderable* find_reorderable(const Ufunc& function) {
  constexpr double lowest = -std::numeric_limits<double>::infinity();
  static const std::array<Reorderable, 17> table = {{
      {.name = "add", .identity = 0, .total = sum},
      {.name = "multiply", .identity = 1, .total = prod},
      {.name = "maximum", .select = max},
      {.name = "minimum", .select = min},
      {.name = "fmax", .select = nanmax},
      {.name = "fmin", .select = nanmin},
      {.name = "logical_and", .identity = true, .select = all},
      {.name = "logical_or", .identity = false, .select = any},
      {.name = "logical_xor", .identity = false},
      {.name = "bitwise_and", .identity = -1},
      {.name = "bitwise_or", .identity = 0},
      {.name = "bitwise_xor", .identity = 0},
      {.name = "hypot", .identity = 0},
      {.name = "logaddexp", .identity = lowest},
      {.name = "logaddexp2", .identity = lowest},
      {.name = "gcd", .identity = 0},
      {.name = "lcm"},
  }};
  const auto* found = std::ranges::find(table, function.name(), &Reorderable::name);
  return found == table.end() ? nullptr : found;
}

void check_binary(std::string_view method, const Ufunc& function) {
  if (function.arity() != 2) {
    fail<ValueError>("{}: needs a function of two operands, but {} has {}", method, function.name(), function.arity());
  }
}

/// `x` in the dtype that `function` both takes and gives.
Array in_closed_dtype(std::string_view method, const Ufunc& function, const Array& x, std::optional<DType> wanted) {
  const std::string_view name = function.name();
  const DType given = wanted.value_or(x.dtype());
  const Array none = empty(0, {given, x.device()});
  DType dtype = function(none, none).dtype();
  if (!wanted && (name == "add" || name == "multiply")) dtype = sum(none).dtype();
  if (dtype != given && (wanted || (dtype == bool_ && !name.starts_with("logical")))) {
    fail<TypeError>("{}: {} gives {} for {}, so it cannot take its own result", method, name, dtype, given);
  }
  return convert(method, x, dtype);
}

/// Half types accumulate in float32, except where the result depends on their spacing.
DType working_dtype(const Ufunc& function, DType dtype) {
  return function.name() == "nextafter" ? dtype : accumulator(dtype);
}

/// The reduced axes as one, first, followed by the others.
Array reduced_axes_first(const Array& x, AxisMask axes) {
  Dims order;
  Shape shape = {1};
  for (std::size_t axis = 0; axis < x.shape().size(); ++axis) {
    if (!has_axis(axes, axis)) continue;
    order.push_back(static_cast<std::int64_t>(axis));
    shape[0] *= x.shape()[axis];
  }
  for (std::size_t axis = 0; axis < x.shape().size(); ++axis) {
    if (has_axis(axes, axis)) continue;
    order.push_back(static_cast<std::int64_t>(axis));
    shape.push_back(x.shape()[axis]);
  }
  return reshape(permuted(x, order), shape);
}

/// Combines `start`, if there is one, and all the rows of `rows`, halving their number at each step.
Array combine_as_tree(const Ufunc& function, Array rows, std::optional<Array> start) {
  for (std::int64_t count = rows.shape(0); count > 0; count /= 2) {
    if (count % 2 == 1) start = start ? function(*start, rows[count - 1]) : rows[count - 1].copy();
    rows = function(sliced(rows, 0, 0, count / 2), sliced(rows, 0, count / 2, count / 2 * 2));
  }
  return *std::move(start);
}

Array combine_in_order(const Ufunc& function, const Array& rows, std::optional<Array> start,
                       const std::optional<Array>& mask) {
  Array result = start ? *start : rows[0].copy();
  for (std::int64_t row = start ? 0 : 1; row < rows.shape(0) && rows.size() > 0; ++row) {
    result = mask ? where((*mask)[row], function(result, rows[row]), result) : function(result, rows[row]);
  }
  return result;
}

Array reduce_by_steps(const Ufunc& function, const Reorderable* reorderable, const Array& given,
                      const UfuncReduceOptions& options) {
  const std::size_t rank = given.shape().size();
  const AxisMask axes = rank == 0 && names_only_axis(options.axis) ? 0 : axis_mask("reduce", options.axis, rank);
  if (reorderable == nullptr && std::popcount(axes) > 1) {
    fail<ValueError>("reduce: {} depends on the order of the elements, so it takes one axis", function.name());
  }
  Array x = in_closed_dtype("reduce", function, given, options.dtype);
  std::optional<Scalar> identity = identity_of(function);
  if (identity) identity = identity->astype(x.dtype());
  const auto initial = options.initial ? convert_element("reduce", *options.initial, x.dtype()) : identity;

  std::optional<Array> mask;
  if (options.where) {
    check_where("reduce", *options.where, x);
    if (!initial) fail<ValueError>("reduce: {} has no identity, so where needs an initial value", function.name());
    if (identity) {
      x = where(*options.where, x, *identity);
    } else {
      mask = reduced_axes_first(broadcast_to(*options.where, x.shape()), axes);
    }
  }
  const Array rows = reduced_axes_first(convert("reduce", x, working_dtype(function, x.dtype())), axes);
  if (rows.shape(0) == 0 && !initial) {
    fail<ValueError>("reduce: {} has no identity, and shape {} has no elements to reduce", function.name(), x.shape());
  }
  std::optional<Array> start;
  if (initial) start = full(Shape(std::span(rows.shape()).subspan(1)), *initial, {rows.dtype(), x.device()});
  const Array result = reorderable != nullptr && !mask ? combine_as_tree(function, rows, std::move(start))
                                                       : combine_in_order(function, rows, std::move(start), mask);
  return convert("reduce", options.keepdims ? with_axes(result, axes) : result, x.dtype());
}

/// The stretches that `reduceat` reduces, along the first axis.
struct Stretches {
  /// Vectors. Every length is at least one.
  Array starts;
  Array lengths;
  std::int64_t longest;
};

Stretches stretches_between(const Array& indices, const Array& x) {
  const std::int64_t extent = x.shape(0);
  const Array starts = asarray(indices, {.dtype = int64, .device = x.device()});
  const Array ends = concat({sliced(starts, 0, 1, starts.size()), full(1, extent, {.device = x.device()})});
  const Array lengths = maximum(ends - starts, 1);
  const auto found = stack({min(starts), max(starts), max(lengths)}).to_vector<std::int64_t>();
  if (found[0] < 0 || found[1] >= extent) {
    fail<IndexError>("reduceat: index {} is out of bounds for length {}", found[found[0] < 0 ? 0 : 1], extent);
  }
  return {starts, lengths, found[2]};
}

/// After its first element, a stretch is runs whose lengths are powers of two, and `runs` holds every run of a length.
/// A function that cannot be regrouped takes runs of one element only.
Array reduce_stretches(const Ufunc& function, const Array& x, const Stretches& stretches) {
  const bool regroups = find_reorderable(function) != nullptr;
  const AxisMask other_axes = axis_bit(x.shape().size()) - 2;
  const Array remaining = stretches.lengths - 1;
  Array result = take_unchecked(x, stretches.starts, 0);
  Array runs = x;
  for (std::int64_t step = 1; step < stretches.longest && x.size() > 0; step = regroups ? 2 * step : step + 1) {
    if (regroups && step > 1) {
      runs = function(sliced(runs, 0, 0, -step / 2), sliced(runs, 0, step / 2, runs.shape(0)));
    }
    const Array is_taken = regroups ? (remaining & step) != 0 : remaining >= step;
    const Array position = regroups ? stretches.starts + 1 + (remaining & (step - 1)) : stretches.starts + step;
    const Array mask = with_axes(is_taken, other_axes);
    // What is not taken must not be refused either, as a negative integer exponent would be.
    const Array next = where(mask, take_unchecked(runs, where(is_taken, position, 0), 0), Scalar(1).astype(x.dtype()));
    result = where(mask, function(result, next), result);
  }
  return result;
}

}  // namespace

std::optional<Scalar> identity_of(const Ufunc& function) {
  const Reorderable* found = find_reorderable(function);
  return found == nullptr ? std::nullopt : found->identity;
}

Array reduce(const Ufunc& function, const Array& x, const UfuncReduceOptions& options) try {
  check_binary("reduce", function);
  const Reorderable* found = find_reorderable(function);
  const Terms terms = {options.where, options.initial};
  if (found != nullptr && found->total != nullptr) {
    return found->total(x, {options.axis, options.dtype, options.keepdims}, terms);
  }
  if (found != nullptr && found->select != nullptr) {
    const Array values = options.dtype ? in_closed_dtype("reduce", function, x, options.dtype) : x;
    return found->select(values, {options.axis, options.keepdims}, terms);
  }
  return reduce_by_steps(function, found, x, options);
} catch (...) {
  rethrow_as("reduce");
}

Array reduceat(const Ufunc& function, const Array& x, const Array& indices, const ReduceatOptions& options) try {
  check_binary("reduceat", function);
  if (x.ndim() == 0) fail<TypeError>("reduceat: a 0-d array has no axis");
  const std::size_t axis = checked_axis("reduceat", options.axis, x.shape().size());
  if (indices.ndim() != 1) fail<ValueError>("reduceat: the indices must be a vector, not of shape {}", indices.shape());
  if (!indices.device().is_cpu()) check_same_device("reduceat", x.device(), indices.device());
  if (indices.size() > 0) check_cast("reduceat", indices.dtype(), int64, Casting::SameKind);

  const Array values = moveaxis(in_closed_dtype("reduceat", function, x, options.dtype), axis, 0);
  if (indices.size() == 0) return moveaxis(sliced(values, 0, 0, 0), 0, axis).copy();
  const Array working = convert("reduceat", values, working_dtype(function, values.dtype()));
  const Array result = reduce_stretches(function, working, stretches_between(indices, values));
  return asarray(moveaxis(result, 0, axis), {.dtype = values.dtype(), .order = Order::C});
} catch (...) {
  rethrow_as("reduceat");
}

Array outer(const Ufunc& function, const Array& a, const Array& b, const CallOptions& options) {
  check_binary("outer", function);
  const std::size_t rank = a.shape().size() + b.shape().size();
  check_rank("outer", rank);
  return call_with(function, {with_axes(a, axis_bit(rank) - axis_bit(a.shape().size())), b}, options);
}

}  // namespace strida

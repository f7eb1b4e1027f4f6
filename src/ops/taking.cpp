// take, put and their kin, written with the one gather and the one scatter.
#include "ops/taking.hpp"

#include <algorithm>
#include <utility>

#include "engine/engine.hpp"
#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/gathering.hpp"
#include "ops/subscripts.hpp"
#include "ops/views.hpp"
#include "strida/arranging.hpp"
#include "strida/conversion.hpp"
#include "strida/creation.hpp"
#include "strida/editing.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/print.hpp"
#include "strida/reductions.hpp"
#include "strida/selection.hpp"

namespace strida {

namespace ops {

Array integer_indices(std::string_view name, const Array& indices) {
  if (!is_exact(indices.dtype())) fail<TypeError>("{}: indices must be integers, but got {}", name, indices.dtype());
  return indices.dtype() == bool_ ? indices.astype(uint8) : indices;
}

Array forced_into_range(const Array& indices, std::int64_t extent, IndexMode mode) {
  const Array wide = indices.dtype() == uint64 ? indices : convert("index", indices, int64);
  return convert("index", mode == IndexMode::Wrap ? wide % extent : clip(wide, 0, extent - 1), int64);
}

std::vector<Array> coordinates_of(const Array& positions, const Shape& shape) {
  std::vector<Array> coordinates(shape.size());
  Array rest = positions.copy();
  for (std::size_t axis = shape.size() - 1; axis > 0; --axis) {
    coordinates[axis] = rest % shape[axis];
    rest = floor_divide(rest, shape[axis]);
  }
  coordinates[0] = std::move(rest);
  return coordinates;
}

Array cycled_values(std::string_view name, const Array& destination, const Operand& values, const Shape& shape) {
  if (!values.is_array()) return assigned_values(name, destination, values, {});
  const Array& given = values.array();
  if (given.size() == 1) return assigned_values(name, destination, values, {});
  const Array cycled = given.size() == element_count(shape) ? reshape(given, shape) : resize(given, shape);
  return assigned_values(name, destination, cycled, shape);
}

}  // namespace ops

using namespace ops;

namespace {

bool is_empty(const Operand& values) { return values.is_array() && values.array().size() == 0; }

Picks pick_by_mode(std::string_view name, const Array& x, const Array& indices, std::size_t axis, IndexMode mode) {
  Picks picks = pick_subarrays(x, integer_indices(name, indices), axis);
  Lookup& lookup = picks.lookups[0];
  if (mode != IndexMode::Raise && x.shape()[axis] > 0) {
    lookup.indices = forced_into_range(lookup.indices, x.shape()[axis], mode);
    lookup.trusted = true;
  }
  return picks;
}

/// The elements at flat positions, as picks from `x` itself, whatever its strides.
Picks pick_flat(std::string_view name, const Array& x, const Array& indices, IndexMode mode) {
  const Layout& layout = engine::layout(x);
  const auto strides = reshaped_strides(layout, x.size());
  Picks picks = pick_by_mode(name, engine::view(x, {x.size(), strides.value_or(0), layout.offset}), indices, 0, mode);
  if (strides) return picks;
  check_indices(name, picks);
  const std::vector<Array> coordinates = coordinates_of(resolved(picks.lookups[0].indices, x.size()), x.shape());
  picks.array = x;
  picks.lookups.clear();
  for (std::size_t axis = 0; axis < coordinates.size(); ++axis) {
    picks.lookups.push_back({coordinates[axis], axis, axis, picks.shape.size(), /*trusted=*/true});
  }
  return picks;
}

Picks checked_along_axis(std::string_view name, const Array& x, const Array& indices,
                         const std::optional<std::int64_t>& given_axis) {
  if (!is_integer(indices.dtype())) fail<IndexError>("{}: indices must be integers, but got {}", name, indices.dtype());
  if (!given_axis) {
    if (indices.ndim() != 1) {
      fail<ValueError>("{}: with no axis the indices are a vector, but have shape {}", name, indices.shape());
    }
    return pick_flat(name, x, indices, IndexMode::Raise);
  }
  const std::size_t axis = checked_axis(name, *given_axis, x.shape().size());
  if (indices.ndim() != x.ndim()) {
    fail<ValueError>("{}: indices of shape {} need as many axes as shape {}", name, indices.shape(), x.shape());
  }
  Shape lines = x.shape();
  lines[axis] = 1;
  if (!broadcast_with(lines, indices.shape())) {
    fail<IndexError>("{}: indices of shape {} do not broadcast with shape {} outside axis {}", name, indices.shape(),
                     x.shape(), axis);
  }
  Picks picks = pick_along_axis(x, indices, axis);
  // With no lines, no index is used. The shape may yet be refused as too big, so its product is not taken.
  picks.lookups[0].trusted = std::ranges::count(picks.shape, 0) > 0;
  return picks;
}

/// The checks that `putmask` and `place` share. The mask comes back as bool, with the shape and device of `x`.
Array checked_mask(std::string_view name, const Array& x, const Array& mask, const Operand& values) {
  check_writable(name, x);
  check_index_device(name, x.device(), mask);
  if (mask.size() != x.size()) {
    fail<ValueError>("{}: a mask of shape {} does not have the size of shape {}", name, mask.shape(), x.shape());
  }
  if (values.is_array()) check_cast(name, values.array().dtype(), x.dtype(), Casting::Safe);
  return asarray(reshape(mask, x.shape()), {.dtype = bool_, .device = x.device()});
}

/// The device of the first array among the operands, if there is one.
std::optional<Device> device_among(std::span<const Operand> operands) {
  const auto first = std::ranges::find_if(operands, &Operand::is_array);
  return first != operands.end() ? std::optional(first->array().device()) : std::nullopt;
}

Array choose_from_table(const Array& positions, std::span<const Operand> choices, DType dtype) {
  std::vector<Array> arrays;
  arrays.reserve(choices.size());
  for (const Operand& choice : choices) {
    arrays.push_back(choice.is_array() ? choice.array() : asarray(choice, {dtype, positions.device()}));
  }
  const Array table = stack(broadcast_arrays(arrays), {.dtype = dtype});
  const Shape shape = broadcast_shapes(table(0, ellipsis).shape(), positions.shape());
  const std::size_t added = shape.size() + 1 - table.shape().size();
  const Array indices = expand_dims(broadcast_to(positions, shape), 0);
  return without_axes(take_along_axis_unchecked(with_axes(table, (axis_bit(added) - 1) << 1U), indices, 0), 1);
}

}  // namespace

Array take(const Array& x, const Array& indices, const TakeOptions& options) {
  const bool flattens = x.ndim() == 0 || (!options.axis && x.ndim() > 1);
  const Array source = flattens ? reshape(x, x.size()) : x;
  const std::size_t axis = checked_axis("take", options.axis.value_or(0), source.shape().size());
  return gather("take", pick_by_mode("take", source, indices, axis, options.mode));
}

void put(const Array& x, const Array& indices, Operand values, const IndexModeOptions& options) {
  check_writable("put", x);
  Picks picks = pick_flat("put", x, indices, options.mode);
  if (is_empty(values)) return;
  scatter("put", std::move(picks), cycled_values("put", x, values, indices.shape()));
}

Array take_along_axis(const Array& x, const Array& indices, const AlongAxisOptions& options) {
  return gather("take_along_axis", checked_along_axis("take_along_axis", x, indices, options.axis));
}

void put_along_axis(const Array& x, const Array& indices, Operand values, const AlongAxisOptions& options) {
  constexpr std::string_view name = "put_along_axis";
  check_writable(name, x);
  Picks picks = checked_along_axis(name, x, indices, options.axis);
  const Array assigned = assigned_values(name, x, values, picks.shape);
  scatter(name, std::move(picks), assigned);
}

void putmask(const Array& x, const Array& mask, Operand values) {
  const Array condition = checked_mask("putmask", x, mask, values);
  if (is_empty(values)) return;
  const Array result = where(condition, cycled_values("putmask", x, values, x.shape()), x);
  engine::write(x, result);
}

void place(const Array& x, const Array& mask, Operand values) {
  const Array condition = checked_mask("place", x, mask, values);
  if (!values.is_array() || values.array().size() == 1) {
    return engine::write(x, where(condition, cycled_values("place", x, values, {}), x));
  }
  const Index entry = condition;
  Picks picks = Subscript(x, {&entry, 1}).picks("place");
  if (element_count(picks.shape) == 0) return;
  if (is_empty(values)) fail<ValueError>("place: there are no values for {} elements", element_count(picks.shape));
  const Array assigned = cycled_values("place", x, values, picks.shape);
  scatter("place", std::move(picks), assigned);
}

Array choose(const Array& indices, std::span<const Operand> choices, const IndexModeOptions& options) try {
  const auto count = static_cast<std::int64_t>(choices.size());
  if (count == 0) fail<ValueError>("choose: needs at least one choice");
  const Device device = device_among(choices).value_or(indices.device());
  check_index_device("choose", device, indices);
  Array positions = integer_indices("choose", indices);
  if (options.mode != IndexMode::Raise) {
    positions = forced_into_range(positions, count, options.mode);
  } else if (const auto stray = first_outside(positions, 0, count - 1)) {
    fail<ValueError>("choose: index {} names none of the {} choices", to_string(*stray), count);
  }
  positions = positions.to_device(device);
  const DType dtype = common_dtype(choices);
  // A few choices fuse into one kernel that stores nothing else.
  if (count > 8) return choose_from_table(positions, choices, dtype);
  Array result = zeros({}, {dtype, device});
  for (std::int64_t i = 0; i < count; ++i) {
    Array holder;
    result = where(positions == i, convert("choose", choices[static_cast<std::size_t>(i)], dtype, holder), result);
  }
  return result;
} catch (...) {
  rethrow_as("choose");
}

Array select(std::span<const Array> conditions, std::span<const Operand> choices, Operand otherwise) try {
  if (conditions.size() != choices.size() || conditions.empty()) {
    fail<ValueError>("select: needs one choice for each of at least one condition, but got {} for {}", choices.size(),
                     conditions.size());
  }
  std::vector<Operand> all(choices.begin(), choices.end());
  all.push_back(otherwise);
  const DType dtype = common_dtype(all);
  Array holder;
  const Operand last = convert("select", otherwise, dtype, holder);
  Array result = last.is_array() ? last.array() : asarray(last, {.device = conditions[0].device()});
  for (std::size_t i = conditions.size(); i-- > 0;) {
    if (conditions[i].dtype() != bool_) {
      fail<TypeError>("select: condition {} must be bool, but got {}", i, conditions[i].dtype());
    }
    result = where(conditions[i], convert("select", choices[i], dtype, holder), result);
  }
  return result;
} catch (...) {
  rethrow_as("select");
}

}  // namespace strida

// Turns picks into the accesses that the back ends run, and reports indices that are out of range.
#include "ops/gathering.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "engine/engine.hpp"
#include "ops/checks.hpp"
#include "ops/gradients/picking.hpp"
#include "ops/promotion.hpp"
#include "ops/views.hpp"
#include "program/indexing.hpp"
#include "program/routines.hpp"
#include "strida/creation.hpp"
#include "strida/indexing.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/print.hpp"
#include "strida/reductions.hpp"
#include "strida/sorting.hpp"

namespace strida::ops {
namespace {

using rules::Combine;

std::int64_t extent_of(const Picks& picks, const Lookup& lookup) { return picks.array.shape()[lookup.axis]; }

/// The strides of the indices over the picks' shape.
Strides strides_of(const Picks& picks, const Lookup& lookup) {
  const Layout& layout = engine::layout(lookup.indices);
  Strides strides = Strides::filled(picks.shape.size(), 0);
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    if (layout.shape[axis] > 1) strides[lookup.end - layout.shape.size() + axis] = layout.strides[axis];
  }
  return strides;
}

Strides carried_strides(const Picks& picks) {
  const Layout& layout = engine::layout(picks.array);
  Strides strides = Strides::filled(picks.shape.size(), 0);
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    const auto own = static_cast<std::size_t>(picks.carried[axis]);
    if (picks.carried[axis] >= 0 && layout.shape[own] > 1) strides[axis] = layout.strides[own];
  }
  return strides;
}

/// Picks that are not empty, as a back end takes them: with as few axes as their strides allow.
class Access {
 public:
  Access(const Picks& picks, Strides value_strides)
      : access_{picks.shape, picks.array.dtype(), carried_strides(picks), std::move(value_strides), {}} {
    streams_.reserve(picks.lookups.size());
    for (const Lookup& lookup : picks.lookups) {
      const std::int64_t extent = extent_of(picks, lookup);
      streams_.push_back({nullptr, lookup.indices.dtype(), strides_of(picks, lookup), extent,
                          extent > 1 ? picks.array.strides()[lookup.axis] : 0});
      access_.checks = access_.checks || !lookup.trusted;
    }
    access_.indices = streams_;
    if (picks.shape.size() != 1) merge_axes();
  }

  /// `inputs` starts with the index arrays.
  const IndexedAccess& at(std::span<const void* const> inputs) {
    for (std::size_t i = 0; i < streams_.size(); ++i) streams_[i].data = inputs[i];
    return access_;
  }

 private:
  template <class Visit>
  void for_each_stream(const Visit& visit) {
    visit(access_.table_strides);
    visit(access_.value_strides);
    for (IndexStream& stream : streams_) visit(stream.strides);
  }

  void merge_axes() {
    Shape& shape = access_.shape;
    std::size_t rank = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] == 1) continue;
      bool continues = rank > 0;
      for_each_stream([&](const Strides& s) { continues = continues && s[rank - 1] == s[axis] * shape[axis]; });
      const std::int64_t extent = shape[axis] * (continues ? shape[--rank] : 1);
      for_each_stream([&](Strides& strides) { strides[rank] = strides[axis]; });
      shape[rank++] = extent;
    }
    rank = std::max<std::size_t>(rank, 1);
    shape.resize(rank, 1);
    for_each_stream([&](Strides& strides) { strides.resize(rank, 0); });
  }

  IndexedAccess access_;
  std::vector<IndexStream> streams_;
};

std::vector<Array> indices_and(const Picks& picks, const Array& last) {
  std::vector<Array> inputs;
  inputs.reserve(picks.lookups.size() + 1);
  for (const Lookup& lookup : picks.lookups) inputs.push_back(lookup.indices);
  inputs.push_back(last);
  return inputs;
}

Array is_outside(const Array& indices, std::int64_t lowest, std::int64_t highest) {
  return (indices < lowest) | (indices > highest);
}

void report_if_out_of_range(std::string_view name, const Picks& picks, const Lookup& lookup) {
  const std::int64_t extent = extent_of(picks, lookup);
  if (const auto stray = first_outside(lookup.indices, -extent, extent - 1)) {
    fail_index(name, *stray, lookup.named_axis, extent);
  }
}

[[noreturn]] void report_out_of_range(std::string_view name, const Picks& picks) {
  for (const Lookup& lookup : picks.lookups) report_if_out_of_range(name, picks, lookup);
  fail<IndexError>("{}: an index was out of bounds, and has been changed meanwhile", name);
}

/// Index arrays that broadcast to nothing pick nothing, whatever they hold. A 0-d one counts as a plain integer.
bool needs_check(const Picks& picks, const Lookup& lookup) {
  const auto is_empty = [](const Lookup& other) { return other.indices.size() == 0; };
  return !lookup.trusted && (lookup.indices.ndim() == 0 || std::ranges::none_of(picks.lookups, is_empty));
}

/// Indices from the host are checked there, which spares waiting for the device.
void bring_indices_over(std::string_view name, Picks& picks) {
  const Device device = picks.array.device();
  for (Lookup& lookup : picks.lookups) {
    if (lookup.indices.device() == device) continue;
    check_index_device(name, device, lookup.indices);
    if (needs_check(picks, lookup)) report_if_out_of_range(name, picks, lookup);
    lookup.indices = lookup.indices.to_device(device);
    lookup.trusted = true;
  }
}

/// Whether a kernel has anything to do. If not, the indices have been checked.
bool prepare(std::string_view name, Picks& picks) {
  check_shape(name, picks.shape, picks.array.dtype());
  bring_indices_over(name, picks);
  if (picks.array.size() > 0 && element_count(picks.shape) > 0) return true;
  check_indices(name, picks);
  return false;
}

void keep_apart(Array& input, const Array& destination) {
  if (may_share_memory(input, destination)) input = engine::copy_like(input);
}

/// Sorting brings together the values for each element, so that a device can combine them in a fixed order.
void sort_and_combine(std::string_view name, Picks& picks, const Array& values, Combine combine) {
  check_indices(name, picks);
  const Strides table_strides = carried_strides(picks);
  SortedRows rows;
  Dims axes;
  Dims row_axes;
  for (std::size_t axis = 0; axis < picks.shape.size(); ++axis) {
    const auto is_constant = [&](const Lookup& lookup) { return strides_of(picks, lookup)[axis] == 0; };
    const bool in_row = table_strides[axis] != 0 && std::ranges::all_of(picks.lookups, is_constant);
    (in_row ? row_axes : axes).push_back(static_cast<std::int64_t>(axis));
    if (!in_row) continue;
    rows.row_shape.push_back(picks.shape[axis]);
    rows.row_strides.push_back(table_strides[axis]);
  }
  for (const std::int64_t axis : row_axes) axes.push_back(axis);

  const Reach span = reach(picks.array.shape(), picks.array.strides());
  const bool is_narrow = span.highest - span.lowest <= std::numeric_limits<std::int32_t>::max();
  rows.offset_dtype = is_narrow ? int32 : int64;
  const Array offsets = ravel(convert(name, offsets_of(picks, picks.array.strides(), row_axes), rows.offset_dtype));
  const Array order = argsort(offsets);

  Array value_rows = reshape(permuted(broadcast_to(values, picks.shape), axes), {order.size(), -1});
  keep_apart(value_rows, picks.array);
  rows.dtype = values.dtype();
  rows.combine = combine;
  rows.count = order.size();
  rows.value_pitch = value_rows.strides()[0];
  rows.value_step = value_rows.strides()[1];
  const std::array inputs = {take_unchecked(offsets, order, 0), ravel(order), value_rows};
  engine::run_kernel_in_place("scatter", inputs, picks.array, value_rows.size(),
                              [&](Backend& backend, std::span<const void* const> sources, void* table) {
                                rows.offsets = sources[0];
                                rows.order = static_cast<const std::int64_t*>(sources[1]);
                                backend.routines().indexing.combine_sorted(rows, table, sources[2]);
                              });
}

Picks trusted(Picks picks) {
  picks.lookups[0].trusted = true;
  return picks;
}

Picks trusted_and_distinct(Picks picks) {
  picks.distinct = true;
  return trusted(std::move(picks));
}

}  // namespace

Array take_unchecked(const Array& x, const Array& indices, std::size_t axis) {
  return gather("take", trusted(pick_subarrays(x, indices, axis)));
}

Array take_along_axis_unchecked(const Array& x, const Array& indices, std::size_t axis) {
  return gather("take_along_axis", trusted(pick_along_axis(x, indices, axis)));
}

void put_unchecked(const Array& x, const Array& indices, const Array& values, std::size_t axis) {
  scatter("put", trusted_and_distinct(pick_subarrays(x, indices, axis)), values);
}

void put_along_axis_unchecked(const Array& x, const Array& indices, const Array& values, std::size_t axis) {
  scatter("put_along_axis", trusted_and_distinct(pick_along_axis(x, indices, axis)), values);
}

Picks pick_subarrays(const Array& x, const Array& indices, std::size_t axis) {
  Picks picks = {x, {}, {}, {}};
  picks.lookups.push_back({indices, axis, axis, axis + indices.shape().size()});
  for (std::size_t own = 0; own < x.shape().size(); ++own) {
    if (own != axis) {
      picks.shape.push_back(x.shape()[own]);
      picks.carried.push_back(static_cast<std::int64_t>(own));
      continue;
    }
    for (const std::int64_t extent : indices.shape()) picks.shape.push_back(extent);
    picks.carried.resize(picks.shape.size(), -1);
  }
  return picks;
}

Picks pick_along_axis(const Array& x, const Array& indices, std::size_t axis) {
  Picks picks = {x, {}, indices.shape(), {}};
  picks.lookups.push_back({indices, axis, axis, indices.shape().size()});
  for (std::size_t own = 0; own < x.shape().size(); ++own) {
    const bool is_carried = own != axis && x.shape()[own] != 1;
    if (is_carried) picks.shape[own] = x.shape()[own];
    picks.carried.push_back(is_carried ? static_cast<std::int64_t>(own) : -1);
  }
  return picks;
}

Array resolved(const Array& indices, std::int64_t extent) {
  const Array wide = convert("index", indices, int64);
  return is_unsigned_integer(indices.dtype()) ? wide : where(wide < 0, wide + extent, wide);
}

Array offsets_of(const Picks& picks, const Strides& strides, const Dims& left_out) {
  const std::size_t rank = picks.shape.size();
  const auto ending_at = [&](const Array& part, std::size_t end) {
    const auto ones = axis_bit(rank - end) - 1;
    return with_axes(part, ones << part.shape().size());
  };
  Shape shape = picks.shape;
  for (const std::int64_t axis : left_out) shape[static_cast<std::size_t>(axis)] = 1;
  Array offsets = zeros(shape, {int64, picks.array.device()});
  for (const Lookup& lookup : picks.lookups) {
    // A broadcast index array may be long on an axis that is left out.
    Layout layout = {shape, strides_of(picks, lookup), engine::layout(lookup.indices).offset};
    offsets = offsets + resolved(engine::view(lookup.indices, layout), extent_of(picks, lookup)) * strides[lookup.axis];
  }
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (picks.carried[axis] < 0 || shape[axis] == 1) continue;
    const Array positions = ending_at(engine::iota(shape[axis], picks.array.device()), axis + 1);
    offsets = offsets + positions * strides[static_cast<std::size_t>(picks.carried[axis])];
  }
  return offsets;
}

std::optional<Scalar> first_outside(const Array& indices, std::int64_t lowest, std::int64_t highest) {
  if (!any(is_outside(indices, lowest, highest))) return std::nullopt;
  return take_unchecked(ravel(indices), argmax(is_outside(indices, lowest, highest)), 0).item();
}

void fail_index(std::string_view name, const Scalar& index, std::size_t axis, std::int64_t extent) {
  fail<IndexError>("{}: index {} is out of bounds for axis {} with size {}", name, to_string(index), axis, extent);
}

void check_index_device(std::string_view name, Device device, const Array& indices) {
  if (!indices.device().is_cpu()) check_same_device(name, device, indices.device());
}

void check_indices(std::string_view name, Picks& picks) {
  bring_indices_over(name, picks);
  std::optional<Array> has_stray;
  for (const Lookup& lookup : picks.lookups) {
    if (!needs_check(picks, lookup)) continue;
    const std::int64_t extent = extent_of(picks, lookup);
    const Array found = any(is_outside(lookup.indices, -extent, extent - 1));
    has_stray = has_stray ? *has_stray | found : found;
  }
  if (has_stray && *has_stray) report_out_of_range(name, picks);
  for (Lookup& lookup : picks.lookups) lookup.trusted = true;
}

Array gather(std::string_view name, Picks picks) {
  const bool has_work = prepare(name, picks);
  Array result = engine::allocate(picks.shape, c_strides(picks.shape), picks.array.dtype(), picks.array.device());
  if (!has_work) return result;
  tracing::Step step("indexing", {picks.array});
  Access access(picks, result.strides());
  bool in_range = true;
  engine::run_kernel("gather", indices_and(picks, picks.array), result, result.size(),
                     [&](Backend& backend, std::span<const void* const> inputs, void* values) {
                       in_range = backend.routines().indexing.gather(access.at(inputs), inputs.back(), values);
                     });
  if (!in_range) report_out_of_range(name, picks);
  return gradients::record_gather(step, result, picks);
}

void scatter(std::string_view name, Picks picks, const Array& values, Combine combine) {
  if (!prepare(name, picks)) return;
  Indexing& indexing = engine::backend_for(values.device()).routines().indexing;
  gradients::ScatterStep step(picks, values, combine);
  if (indexing.needs_sorting(combine, values.dtype())) {
    sort_and_combine(name, picks, values, combine);
    return step.finish(picks);
  }

  for (Lookup& lookup : picks.lookups) keep_apart(lookup.indices, picks.array);
  std::vector<Array> inputs = indices_and(picks, values);
  keep_apart(inputs.back(), picks.array);
  Access access(picks, broadcast_strides(engine::layout(inputs.back()), picks.shape));
  bool in_range = true;
  engine::run_kernel_in_place("scatter", inputs, picks.array, element_count(picks.shape),
                              [&](Backend& /*backend*/, std::span<const void* const> sources, void* table) {
                                in_range = indexing.scatter(access.at(sources), {combine, picks.distinct}, table,
                                                            sources.back());
                              });
  if (!in_range) report_out_of_range(name, picks);
  step.finish(picks);
}

}  // namespace strida::ops

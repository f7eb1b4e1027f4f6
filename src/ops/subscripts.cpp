// NumPy's rules for what a subscript means.
#include "ops/subscripts.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "engine/engine.hpp"
#include "ops/checks.hpp"
#include "ops/promotion.hpp"
#include "ops/views.hpp"
#include "strida/selection.hpp"

namespace strida::ops {
namespace {

struct Positions {
  std::int64_t first;
  std::int64_t count;
};

/// The positions that a slice picks from an axis, by Python's rules.
Positions resolve(const Slice& slice, std::int64_t extent) {
  if (slice.step == 0) fail<ValueError>("index: a slice's step cannot be zero");
  const bool forwards = slice.step > 0;
  const std::int64_t lowest = forwards ? 0 : -1;
  const std::int64_t highest = lowest + extent;
  const auto bound = [&](const std::optional<std::int64_t>& given, std::int64_t fallback) {
    return given ? std::clamp(*given < 0 ? *given + extent : *given, lowest, highest) : fallback;
  };
  const std::int64_t start = bound(slice.start, forwards ? lowest : highest);
  const std::int64_t distance = bound(slice.stop, forwards ? highest : lowest) - start;
  if (forwards ? distance <= 0 : distance >= 0) return {0, 0};
  return {start, slice.step == 1 ? distance : (distance + (forwards ? -1 : 1)) / slice.step + 1};
}

std::int64_t checked_position(std::int64_t position, std::size_t axis, std::int64_t extent) {
  if (position < -extent || position >= extent) fail_index("index", position, axis, extent);
  return position < 0 ? position + extent : position;
}

bool is_mask(const Array& array) { return array.dtype() == bool_; }

std::size_t axes_indexed_by(const Array& array) {
  if (is_mask(array)) return array.shape().size();
  if (!is_integer(array.dtype())) {
    fail<IndexError>("index: an index array holds integers or bools, but got {}", array.dtype());
  }
  return 1;
}

/// The number of axes that an ellipsis stands for, whether or not there is one.
std::size_t unnamed_axes(const Shape& shape, std::span<const Index> indices) {
  std::size_t named = 0;
  std::size_t ellipses = 0;
  for (const Index& entry : indices) {
    if (entry.kind() == Index::Kind::Ellipsis) ++ellipses;
    if (entry.kind() == Index::Kind::Integer || entry.kind() == Index::Kind::Slice) ++named;
    if (entry.kind() == Index::Kind::Array) named += axes_indexed_by(entry.array());
  }
  if (ellipses > 1) fail<IndexError>("index: a subscript can have only one ellipsis, got {}", ellipses);
  if (named > shape.size()) fail<IndexError>("index: too many indices ({}) for an array of shape {}", named, shape);
  return shape.size() - named;
}

void check_result_rank(std::size_t rank) {
  if (rank > max_ndim) fail<IndexError>("index: an array has at most {} axes, not {}", max_ndim, rank);
}

/// As in NumPy, a length of zero suits any axis.
void check_mask(const Array& mask, const Shape& shape, std::size_t axis) {
  for (const std::int64_t length : mask.shape()) {
    if (length != 0 && length != shape[axis]) {
      fail<IndexError>("index: a mask of shape {} does not match axis {} of shape {}", mask.shape(), axis, shape);
    }
    ++axis;
  }
}

/// Makes one axis of `count` neighbours, if their strides allow it.
bool merge_axes(Layout& layout, std::size_t first, std::size_t count) {
  for (std::size_t axis = first + 1; axis < first + count; ++axis) {
    if (layout.strides[axis - 1] != layout.strides[axis] * layout.shape[axis]) return false;
  }
  for (; count > 1; --count) {
    layout.shape[first + 1] *= layout.shape[first];
    layout.shape.erase(layout.shape.begin() + first);
    layout.strides.erase(layout.strides.begin() + first);
  }
  return true;
}

Shape broadcast_indices(std::string_view name, std::span<const Lookup> lookups) {
  Shape shape = lookups[0].indices.shape();
  for (const Lookup& lookup : lookups.subspan(1)) {
    if (broadcast_with(shape, lookup.indices.shape())) continue;
    std::string shapes;
    for (const Lookup& each : lookups) shapes += (shapes.empty() ? "" : " and ") + to_string(each.indices.shape());
    fail<IndexError>("{}: index arrays could not be broadcast together with shapes {}", name, shapes);
  }
  return shape;
}

}  // namespace

std::optional<std::int64_t> element_offset(const Array& x, std::span<const Index> indices) {
  const Layout& layout = engine::layout(x);
  const auto is_integer_entry = [](const Index& entry) { return entry.kind() == Index::Kind::Integer; };
  if (indices.size() != layout.shape.size() || !std::ranges::all_of(indices, is_integer_entry)) return std::nullopt;
  std::int64_t offset = layout.offset;
  for (std::size_t axis = 0; axis < indices.size(); ++axis) {
    offset += checked_position(indices[axis].position(), axis, layout.shape[axis]) * layout.strides[axis];
  }
  return offset;
}

Subscript::Subscript(const Array& x, std::span<const Index> indices) : x_(x), indices_(indices) {
  const Layout& source = engine::layout(x);
  const std::size_t unnamed = unnamed_axes(source.shape, indices);
  layout_.offset = source.offset;
  const auto add_axis = [&](std::int64_t extent, std::int64_t stride) {
    layout_.shape.push_back(extent);
    layout_.strides.push_back(stride);
  };
  std::size_t axis = 0;
  const auto keep_axes = [&](std::size_t end) {
    for (; axis < end; ++axis) add_axis(source.shape[axis], source.strides[axis]);
  };
  for (const Index& entry : indices) {
    switch (entry.kind()) {
      case Index::Kind::Integer:
        layout_.offset += checked_position(entry.position(), axis, source.shape[axis]) * source.strides[axis];
        ++axis;
        break;
      case Index::Kind::Slice: {
        const auto [first, count] = resolve(entry.slice(), source.shape[axis]);
        const std::int64_t stride = source.strides[axis++];
        layout_.offset += first * stride;
        // A step that is never taken may be large enough to overflow.
        add_axis(count, count > 1 ? stride * entry.slice().step : stride);
        break;
      }
      case Index::Kind::NewAxis:
        add_axis(1, 0);
        break;
      case Index::Kind::Ellipsis:
        keep_axes(axis + unnamed);
        break;
      case Index::Kind::Array: {
        const Array& array = entry.array();
        check_index_device("index", x.device(), array);
        if (is_mask(array)) check_mask(array, source.shape, axis);
        entries_.push_back({&array, layout_.shape.size(), axis});
        if (axes_indexed_by(array) == 0) add_axis(1, 0);
        keep_axes(axis + axes_indexed_by(array));
        break;
      }
    }
  }
  keep_axes(source.shape.size());
  check_result_rank(layout_.shape.size());
}

Array Subscript::view() const { return engine::view(x_, layout_); }

const Array* Subscript::lone_mask() const {
  const Array& array = *entries_[0].array;
  const bool is_lone = entries_.size() == 1 && is_mask(array);
  return is_lone && std::equal(array.shape().begin(), array.shape().end(), layout_.shape.begin() + entries_[0].axis)
             ? &array
             : nullptr;
}

std::size_t Subscript::placement() const {
  // Beside an array, an integer counts as one too.
  const auto is_array = [](const Index& entry) {
    return entry.kind() == Index::Kind::Array || entry.kind() == Index::Kind::Integer;
  };
  const auto after_first_group = std::find_if_not(std::ranges::find_if(indices_, is_array), indices_.end(), is_array);
  return std::any_of(after_first_group, indices_.end(), is_array) ? 0 : first_indexed_axis();
}

Picks Subscript::picks(std::string_view name) const {
  Picks picks;
  Layout layout = layout_;
  for (const Entry& entry : entries_) {
    const Array& array = *entry.array;
    std::size_t axis = entry.axis - (layout_.shape.size() - layout.shape.size());
    if (!is_mask(array)) {
      picks.lookups.push_back({array, axis, entry.named_axis});
    } else if (merge_axes(layout, axis, array.shape().size())) {
      picks.lookups.push_back({flatnonzero(array), axis, entry.named_axis, 0, /*trusted=*/true});
    } else {
      for (Array& positions : nonzero(array)) {
        picks.lookups.push_back({std::move(positions), axis++, entry.named_axis, 0, /*trusted=*/true});
      }
    }
  }
  picks.array = engine::view(x_, layout);
  picks.distinct = entries_.size() == 1 && is_mask(*entries_[0].array);

  const Shape common = broadcast_indices(name, picks.lookups);
  const std::size_t start = placement();
  AxisMask indexed = 0;
  for (Lookup& lookup : picks.lookups) {
    indexed |= axis_bit(lookup.axis);
    lookup.end = start + common.size();
  }
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    if (axis == start) {
      for (const std::int64_t extent : common) picks.shape.push_back(extent);
      picks.carried.resize(picks.shape.size(), -1);
    }
    if (has_axis(indexed, axis)) continue;
    picks.shape.push_back(layout.shape[axis]);
    picks.carried.push_back(static_cast<std::int64_t>(axis));
  }
  check_result_rank(picks.shape.size());
  return picks;
}

Array assigned_values(std::string_view name, const Array& destination, const Operand& value, const Shape& shape) {
  const DType dtype = destination.dtype();
  if (!value.is_array())
    return engine::fill({}, {}, convert_element(name, value.scalar(), dtype), destination.device());
  const Array& given = value.array();
  check_same_device(name, destination.device(), given.device());
  Array values = without_leading_ones(given, shape.size());
  if (!broadcasts_to(values.shape(), shape)) {
    fail<ValueError>("{}: could not broadcast shape {} into shape {}", name, given.shape(), shape);
  }
  return convert(name, std::move(values), dtype);
}

}  // namespace strida::ops

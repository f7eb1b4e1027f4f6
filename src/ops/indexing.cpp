// Subscripts, and writes of whole arrays.
#include "strida/indexing.hpp"

#include <algorithm>
#include <utility>

#include "engine/engine.hpp"
#include "ops/checks.hpp"
#include "ops/promotion.hpp"
#include "ops/views.hpp"

namespace strida {

using namespace ops;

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

/// The number of axes that an ellipsis stands for, whether or not there is one.
std::size_t unnamed_axes(const Shape& shape, std::span<const Index> indices) {
  std::size_t named = 0;
  std::size_t ellipses = 0;
  for (const Index& entry : indices) {
    if (entry.kind() == Index::Kind::Ellipsis) ++ellipses;
    if (entry.kind() == Index::Kind::Integer || entry.kind() == Index::Kind::Slice) ++named;
  }
  if (ellipses > 1) fail<IndexError>("index: a subscript can have only one ellipsis, got {}", ellipses);
  if (named > shape.size()) fail<IndexError>("index: too many indices ({}) for an array of shape {}", named, shape);
  return shape.size() - named;
}

Array subscript_view(const Array& x, std::span<const Index> indices) {
  const Layout& source = engine::layout(x);
  const std::size_t unnamed = unnamed_axes(source.shape, indices);
  Layout layout = {{}, {}, source.offset};
  const auto add_axis = [&](std::int64_t extent, std::int64_t stride) {
    layout.shape.push_back(extent);
    layout.strides.push_back(stride);
  };
  std::size_t axis = 0;
  const auto keep_axes = [&](std::size_t end) {
    for (; axis < end; ++axis) add_axis(source.shape[axis], source.strides[axis]);
  };
  for (const Index& entry : indices) {
    switch (entry.kind()) {
      case Index::Kind::Integer: {
        const std::int64_t position = entry.position();
        const std::int64_t extent = source.shape[axis];
        if (position < -extent || position >= extent) {
          fail<IndexError>("index: index {} is out of bounds for axis {} with size {}", position, axis, extent);
        }
        layout.offset += (position < 0 ? position + extent : position) * source.strides[axis++];
        break;
      }
      case Index::Kind::Slice: {
        const auto [first, count] = resolve(entry.slice(), source.shape[axis]);
        const std::int64_t stride = source.strides[axis++];
        layout.offset += first * stride;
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
      case Index::Kind::Array:
        fail<IndexError>("index: an index is an integer, a slice, an ellipsis or a new axis");
    }
  }
  keep_axes(source.shape.size());
  if (layout.shape.size() > max_ndim) {
    fail<IndexError>("index: an array has at most {} axes, not {}", max_ndim, layout.shape.size());
  }
  if (element_count(layout.shape) == 0) layout.offset = source.offset;
  return engine::view(x, layout);
}

bool picks_one_element(const Array& x, std::span<const Index> indices) {
  return indices.size() == x.shape().size() &&
         std::ranges::all_of(indices, [](const Index& entry) { return entry.kind() == Index::Kind::Integer; });
}

void store(std::string_view name, const Array& destination, const Operand& source) {
  check_writable(name, destination);
  if (!source.is_array())
    return engine::write(destination, convert_element(name, source.scalar(), destination.dtype()));
  const Array& given = source.array();
  check_same_device(name, destination.device(), given.device());
  if (given.dtype() == destination.dtype() && broadcasts_to(given.shape(), destination.shape())) {
    return engine::write(destination, source);
  }
  Array value = without_leading_ones(given, destination.shape().size());
  if (!broadcasts_to(value.shape(), destination.shape())) {
    fail<ValueError>("{}: could not broadcast shape {} into shape {}", name, given.shape(), destination.shape());
  }
  value = convert(name, std::move(value), destination.dtype());
  engine::write(destination, value);
}

/// The first byte that a non-empty array covers, and the one after its last, counted from the start of its storage.
std::pair<std::int64_t, std::int64_t> byte_range(const Array& x) {
  const Layout& layout = engine::layout(x);
  const auto [lowest, highest] = reach(layout.shape, layout.strides);
  const auto size = static_cast<std::int64_t>(itemsize(x.dtype()));
  return {(layout.offset + lowest) * size, (layout.offset + highest + 1) * size};
}

}  // namespace

Array index(const Array& x, std::span<const Index> indices) {
  Array part = subscript_view(x, indices);
  return picks_one_element(x, indices) ? part.copy() : std::move(part);
}

Array Array::subscript(std::span<const Index> indices) const {
  Array part = subscript_view(*this, indices);
  return picks_one_element(*this, indices) ? engine::assignable_copy(part) : std::move(part);
}

void assign(const Array& x, std::span<const Index> indices, Operand value) {
  const Array part = subscript_view(x, indices);
  if (value.is_array() && value.array().ndim() != 0 && picks_one_element(x, indices)) {
    fail<ValueError>("assign: cannot set one element to an array of shape {}", value.array().shape());
  }
  store("assign", part, value);
}

// NOLINTNEXTLINE(bugprone-unhandled-self-assignment): this writes elements, and a write allows any overlap
Array& Array::operator=(const Array& value) && {
  store("assign", target(), value);
  return *this;
}

Array& Array::operator=(const Scalar& value) && {
  store("assign", target(), value);
  return *this;
}

Array& Array::write_back() { return *this; }

void copyto(const Array& destination, Operand source, const CopyToOptions& options) {
  const DType dtype = is_weak(source) ? common_dtype(std::array<Operand, 2>{destination, source}) : own_dtype(source);
  check_cast("copyto", dtype, destination.dtype(), options.casting);
  store("copyto", destination, source.is_array() ? source : convert("copyto", source.scalar(), dtype));
}

bool may_share_memory(const Array& a, const Array& b) {
  if (a.size() == 0 || b.size() == 0 || a.device() != b.device()) return false;
  std::int64_t distance = 0;
  if (!engine::same_storage(a, b)) {
    const std::intptr_t a_start = engine::shared_address(a);
    const std::intptr_t b_start = engine::shared_address(b);
    if (a_start == 0 || b_start == 0) return false;
    distance = b_start - a_start;
  }
  const auto [a_begin, a_end] = byte_range(a);
  const auto [b_begin, b_end] = byte_range(b);
  return a_begin < distance + b_end && distance + b_begin < a_end;
}

}  // namespace strida

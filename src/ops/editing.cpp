// Arrays with elements added, removed, repeated or replaced.
#include "strida/editing.hpp"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "engine/engine.hpp"
#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/gathering.hpp"
#include "ops/subscripts.hpp"
#include "ops/taking.hpp"
#include "ops/views.hpp"
#include "strida/arranging.hpp"
#include "strida/conversion.hpp"
#include "strida/creation.hpp"
#include "strida/indexing.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/print.hpp"
#include "strida/reductions.hpp"
#include "strida/scans.hpp"
#include "strida/selection.hpp"
#include "strida/sorting.hpp"

namespace strida {

using namespace ops;

namespace {

/// An array and the axis of it that is edited.
struct Along {
  Array array;
  std::size_t axis;

  Along(std::string_view name, const Array& x, const std::optional<std::int64_t>& given)
      : array(given ? x : reshape(x, x.size())), axis(checked_axis(name, given.value_or(0), array.shape().size())) {}

  std::int64_t extent() const { return array.shape()[axis]; }
  Array part(std::int64_t start, std::int64_t stop) const { return sliced(array, axis, start, stop); }
  Array joined(std::initializer_list<Array> parts) const { return concat(parts, {static_cast<std::int64_t>(axis)}); }

  Shape shape_with(std::int64_t length) const {
    Shape shape = array.shape();
    shape[axis] = length;
    return shape;
  }
};

[[noreturn]] void fail_position(std::string_view name, const Scalar& position, const Along& along) {
  fail_index(name, position, along.axis, along.extent());
}

void check_positions(std::string_view name, const Index& positions, Device device) {
  if (positions.kind() == Index::Kind::NewAxis || positions.kind() == Index::Kind::Ellipsis) {
    fail<IndexError>("{}: positions are an integer, a slice, an array of integers or a mask", name);
  }
  if (positions.kind() != Index::Kind::Array) return;
  check_index_device(name, device, positions.array());
  if (!is_exact(positions.array().dtype())) {
    fail<IndexError>("{}: an array of positions holds integers or bools, but got {}", name, positions.array().dtype());
  }
}

/// With one position, any number of subarrays go in. A bare integer counts them along the first axis of `values`.
Array insert_at_one(const Along& along, const Scalar& given, bool is_bare, const Operand& values) {
  const std::int64_t extent = along.extent();
  const auto signed_position = given.to<std::int64_t>();
  if (signed_position < (is_unsigned_integer(given.dtype()) ? 0 : -extent) || signed_position > extent) {
    fail_position("insert", given, along);
  }
  const std::int64_t position = signed_position + (signed_position < 0 ? extent : 0);
  Array added = values.is_array() ? values.array() : assigned_values("insert", along.array, values, {});
  const std::size_t rank = along.array.shape().size();
  added = with_axes(added, axis_bit(rank - std::min(rank, added.shape().size())) - 1);
  if (is_bare) added = moveaxis(added, 0, along.axis);
  const Shape shape = along.shape_with(added.shape()[along.axis]);
  added = broadcast_to(assigned_values("insert", along.array, added, shape), shape);
  return along.joined({along.part(0, position), added, along.part(position, extent)});
}

Array insert_at_several(const Along& along, const Array& given, const Operand& values) {
  const std::int64_t extent = along.extent();
  const std::int64_t count = given.size();
  if (const auto stray = first_outside(given, -extent, extent)) fail_position("insert", *stray, along);
  const Array added = assigned_values("insert", along.array, values, along.shape_with(count));
  const Device device = along.array.device();
  Array result = empty(along.shape_with(add_lengths("insert", extent, count)), {along.array.dtype(), device});

  // Every element moves up by the number of those that go in before it.
  const Array positions = resolved(given.to_device(device), extent);
  const Array order = argsort(positions);
  const Array sorted = take_unchecked(positions, order, 0);
  const Array new_places = empty_like(positions);
  put_unchecked(new_places, order, sorted + engine::iota(count, device), 0);
  const Array old = engine::iota(extent, device);
  put_unchecked(result, old + searchsorted(sorted, old, {.side = Side::Right}), along.array, along.axis);
  put_unchecked(result, new_places, added, along.axis);
  return result;
}

/// Which positions `delete_` keeps. It is on the device of an array of positions, and otherwise on the CPU.
Array kept_by(const Along& along, const Index& positions) {
  const bool is_array = positions.kind() == Index::Kind::Array;
  if (is_array && positions.array().dtype() == bool_) {
    if (positions.array().shape() != Shape(along.extent())) {
      fail<ValueError>("delete: a mask of shape {} does not match an axis of length {}", positions.array().shape(),
                       along.extent());
    }
    return logical_not(positions.array());
  }
  Array kept = ones(along.extent(), {bool_, is_array ? positions.array().device() : Device::cpu()});
  if (is_array) {
    Picks picks = pick_subarrays(kept, positions.array(), 0);
    picks.lookups[0].named_axis = along.axis;
    scatter("delete", std::move(picks), zeros({}, {bool_, kept.device()}));
  } else {
    assign(kept, {&positions, 1}, false);
  }
  return kept;
}

/// The sum of `counts`, which are int64, once it is known that none is negative. It waits for the device, once.
std::int64_t total_of(const Array& counts) {
  const Array is_too_big = sum(counts, {.dtype = float64}) > 4e18;
  const auto found = stack({min(counts), sum(counts), is_too_big.astype(int64)}).to_vector<std::int64_t>();
  if (found[0] < 0) fail<ValueError>("repeat: cannot repeat {} times", found[0]);
  if (found[2] != 0) fail<ValueError>("repeat: the sum of the counts is too big");
  return found[1];
}

}  // namespace

Array insert(const Array& x, const Index& positions, Operand values, const EditOptions& options) try {
  const Along along("insert", x, options.axis);
  check_positions("insert", positions, x.device());
  if (positions.kind() == Index::Kind::Integer) return insert_at_one(along, positions.position(), true, values);
  Array given = positions.kind() == Index::Kind::Array ? positions.array()
                                                       : engine::iota(along.extent(), Device::cpu())[positions];
  if (given.ndim() > 1 || (given.dtype() == bool_ && given.ndim() == 0)) {
    fail<ValueError>("insert: positions have one axis, but got shape {}", given.shape());
  }
  if (given.dtype() == bool_) given = flatnonzero(given);
  if (given.size() == 1) return insert_at_one(along, given.item(), given.ndim() == 0, values);
  return insert_at_several(along, given, values);
} catch (...) {
  rethrow_as("insert");
}

Array delete_(const Array& x, const Index& positions, const EditOptions& options) try {
  const Along along("delete", x, options.axis);
  check_positions("delete", positions, x.device());
  if (positions.kind() == Index::Kind::Integer) {
    const std::int64_t extent = along.extent();
    if (positions.position() < -extent || positions.position() >= extent) {
      fail_position("delete", positions.position(), along);
    }
    const std::int64_t position = positions.position() + (positions.position() < 0 ? extent : 0);
    return along.joined({along.part(0, position), along.part(position + 1, extent)});
  }
  const Array kept = kept_by(along, positions);
  std::vector<Index> subscript(along.axis + 1, whole);
  subscript.back() = kept;
  return index(along.array, subscript);
} catch (...) {
  rethrow_as("delete");
}

Array resize(const Array& x, const Shape& shape) {
  check_shape("resize", shape, x.dtype());
  const std::int64_t size = element_count(shape);
  if (x.size() == 0 || size == 0) return zeros(shape, {x.dtype(), x.device()});
  const Array flat = reshape(x, x.size());
  // `ceil_div` would overflow for the largest sizes.
  const Array enough = size <= x.size() ? flat : tile(flat, (size - 1) / x.size() + 1);
  return reshape(sliced(enough, 0, 0, size), shape).copy();
}

void fill_diagonal(const Array& x, Operand values, const FillDiagonalOptions& options) try {
  const Layout& layout = engine::layout(x);
  const Shape& shape = layout.shape;
  if (shape.size() < 2 || (shape.size() > 2 && shape != Shape::filled(shape.size(), shape[0]))) {
    fail<ValueError>("fill_diagonal: needs a matrix, or more axes that have one length, but got shape {}", shape);
  }
  check_writable("fill_diagonal", x);
  if (x.size() == 0 || (values.is_array() && values.array().size() == 0)) return;
  if (options.wrap && shape[0] > shape[1] + 1) {
    const Array positions = engine::iota(ceil_div(x.size(), shape[1] + 1), x.device()) * (shape[1] + 1);
    return put(x, positions, values, {IndexMode::Clip});
  }
  const std::int64_t step = std::accumulate(layout.strides.begin(), layout.strides.end(), std::int64_t{0});
  const Array diagonal = engine::view(x, {std::min(shape[0], shape[1]), step, layout.offset});
  engine::write(diagonal, cycled_values("fill_diagonal", x, values, diagonal.shape()));
} catch (...) {
  rethrow_as("fill_diagonal");
}

Array repeat(const Array& x, const Array& counts, const RepeatOptions& options) try {
  if (!is_exact(counts.dtype())) fail<TypeError>("repeat: counts must be integers, but got {}", counts.dtype());
  check_index_device("repeat", x.device(), counts);
  if (counts.size() == 1 && counts.ndim() <= 1) return repeat(x, counts.item<std::int64_t>(), options);
  const Along along("repeat", atleast_1d(x), options.axis);
  if (counts.shape() != Shape(along.extent())) {
    fail<ValueError>("repeat: counts of shape {} do not match an axis of length {}", counts.shape(), along.extent());
  }
  if (counts.size() == 0) return along.array.copy();
  const Array wide = convert("repeat", counts, int64);
  const std::int64_t total = total_of(wide);
  check_shape("repeat", along.shape_with(total), x.dtype());

  // The source of each element is the number of runs that end at or before it.
  const Array endings = zeros(total + 1, {int64, x.device()});
  Picks ends = pick_subarrays(endings, cumsum(wide.to_device(x.device())), 0);
  ends.lookups[0].trusted = true;
  scatter("repeat", std::move(ends), ones({}, {int64, x.device()}), rules::Combine::Add);
  return take_unchecked(along.array, cumsum(sliced(endings, 0, 0, total)), along.axis);
} catch (...) {
  rethrow_as("repeat");
}

}  // namespace strida

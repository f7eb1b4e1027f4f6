// Sorts and partitions. The back ends sort contiguous rows of real numbers, and the rest is composed here.
#include "strida/sorting.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "engine/engine.hpp"
#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/gathering.hpp"
#include "ops/gradients/picking.hpp"
#include "ops/gradients/recording.hpp"
#include "ops/ordering.hpp"
#include "ops/views.hpp"
#include "program/routines.hpp"
#include "program/sorting.hpp"
#include "strida/conversion.hpp"
#include "strida/creation.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"

namespace strida {

using namespace ops;

namespace {

Array take_in_rows(const Array& x, const Array& positions) {
  return take_along_axis_unchecked(x, positions, x.shape().size() - 1);
}

Array complex_positions(const Array& x, bool descending) {
  // The parts that are NaN count most, and put a number later in either direction.
  const Array nans = 2 * isnan(real(x)).astype(int8) + isnan(imag(x));
  return order_by_keys(std::array{imag(x), real(x), descending ? -nans : nans}, descending);
}

/// An array, and the axis to sort it along.
struct Lines {
  Lines(std::string_view name, const Array& x, std::optional<std::int64_t> given, bool positions)
      : array(!given || (positions && x.ndim() == 0) ? reshape(x, x.size()) : x),
        axis(static_cast<std::int64_t>(checked_axis(name, given.value_or(0), array.shape().size()))) {
    check_shape(name, array.shape(), positions ? int64 : x.dtype());
  }

  /// As in NumPy, positions come in C order, and elements in the order of the array.
  Array sorted(const RowOrder& order) const {
    const Array result = moveaxis(sort_rows(moveaxis(array, axis, -1), order), -1, axis);
    const Strides strides = strides_for(order.positions ? Order::C : Order::K, array);
    return result.strides() == strides ? result : engine::cast(result, result.dtype(), strides);
  }

  Array array;
  std::int64_t axis;
};

Array partitioned(std::string_view name, const Array& x, Dims kth, const PartitionOptions& options, bool positions) {
  const Lines lines(name, x, options.axis, positions);
  const std::int64_t length = lines.array.shape(static_cast<int>(lines.axis));
  for (std::int64_t& rank : kth) {
    if (x.size() > 0 && (rank < -length || rank >= length)) {
      fail<ValueError>("{}: kth {} is out of bounds for an axis of length {}", name, rank, length);
    }
    if (rank < 0) rank += length;
  }
  std::ranges::sort(kth);
  return lines.sorted({.positions = positions, .descending = options.descending, .ranks = {kth.data(), kth.size()}});
}

}  // namespace

Array ops::sort_rows(const Array& x, const RowOrder& order) {
  if (x.size() > 0 && x.dtype() == bool_) {
    // Foreign memory may hold any byte for true, and the cast makes them all equal.
    const Array sorted = sort_rows(astype(x, uint8, {.order = Order::C}), order);
    return order.positions ? sorted : sorted.astype(bool_);
  }
  if (x.size() > 0 && is_complex(x.dtype())) {
    const Array positions = complex_positions(x, order.descending);
    return order.positions ? positions : take_in_rows(x, positions);
  }
  if (!order.positions && order.ranks.empty() && gradients::is_traced(x)) {
    return gradients::permuted_rows(x, sort_rows(x, {.positions = true, .descending = order.descending}));
  }
  Array result = engine::allocate(x.shape(), c_strides(x.shape()), order.positions ? int64 : x.dtype(), x.device());
  if (x.size() == 0) return result;
  tracing::Step step("partition", {x});
  const Array rows = asarray(x, {.order = Order::C});
  constexpr std::int64_t cost_of_element = 32;
  engine::run_kernel(order.positions ? "argsort" : "sort", {&rows, 1}, result, cost_of_element * x.size(),
                     [&](Backend& backend, std::span<const void* const> inputs, void* output) {
                       const std::int64_t length = x.shape().back();
                       backend.routines().sorting.sort({x.dtype(), x.size() / length, length, inputs[0], output,
                                                        order.positions, order.descending, order.stable, order.ranks});
                     });
  return order.positions ? result : gradients::record_partition(step, result, x);
}

Array ops::order_by_keys(std::span<const Array> keys, bool descending) {
  const RowOrder order = {.positions = true, .descending = descending};
  Array positions = sort_rows(keys[0], order);
  for (const Array& key : keys.subspan(1)) {
    positions = take_in_rows(positions, sort_rows(take_in_rows(key, positions), order));
  }
  return positions;
}

Array sort(const Array& x, const SortOptions& options) {
  return Lines("sort", x, options.axis, false).sorted({.descending = options.descending, .stable = options.stable});
}

Array argsort(const Array& x, const SortOptions& options) {
  return Lines("argsort", x, options.axis, true).sorted({.positions = true, .descending = options.descending});
}

Array sort_complex(const Array& x) {
  Array sorted = Lines("sort_complex", x, -1, false).sorted({});
  if (is_complex(x.dtype())) return sorted;
  return astype(sorted, is_integer(x.dtype()) && itemsize(x.dtype()) <= 2 ? complex64 : complex128);
}

Array lexsort(std::span<const Array> keys, const LexsortOptions& options) {
  if (keys.empty()) fail<TypeError>("lexsort: needs at least one key");
  std::vector<Array> rows;
  for (const Array& key : keys) {
    check_same_device("lexsort", keys[0].device(), key.device());
    if (key.shape() != keys[0].shape()) {
      fail<ValueError>("lexsort: the keys have shapes {} and {}", keys[0].shape(), key.shape());
    }
    const Lines lines("lexsort", key, options.axis, true);
    rows.push_back(moveaxis(lines.array, lines.axis, -1));
  }
  return reshape(asarray(moveaxis(order_by_keys(rows), -1, options.axis), {.order = Order::C}), keys[0].shape());
}

Array partition(const Array& x, const Dims& kth, const PartitionOptions& options) {
  return partitioned("partition", x, kth, options, false);
}

Array argpartition(const Array& x, const Dims& kth, const PartitionOptions& options) {
  return partitioned("argpartition", x, kth, options, true);
}

TopKResult top_k(const Array& x, std::int64_t k, const TopKOptions& options) {
  // Unlike argsort, it finds no axis in a 0-d array.
  if (options.axis) checked_axis("top_k", *options.axis, x.shape().size());
  const Lines lines("top_k", x, options.axis, true);
  const Array rows = moveaxis(lines.array, lines.axis, -1);
  if (k < 0 || k > rows.shape().back()) {
    fail<ValueError>("top_k: k must be from 0 to the axis's length, {}, but is {}", rows.shape().back(), k);
  }
  const bool descending = options.mode == TopKMode::Largest;
  const Array all = argpartition(rows, std::max<std::int64_t>(k - 1, 0), {.descending = descending});
  Array positions = sliced(all, rows.shape().size() - 1, 0, k);
  if (options.sorted) {
    const Array order = sort_rows(take_in_rows(rows, positions), {.positions = true, .descending = descending});
    positions = take_in_rows(positions, order);
  }
  // A copy, since a view would keep every position alive.
  const Array indices = astype(moveaxis(positions, -1, lines.axis), int64, {.order = Order::C});
  return {take_along_axis_unchecked(lines.array, indices, static_cast<std::size_t>(lines.axis)), indices};
}

}  // namespace strida

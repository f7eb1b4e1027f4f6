// The one sort and the one search that everything about order comes down to. Neither checks its arguments.
#pragma once

#include <cstdint>
#include <span>

#include "strida/array.hpp"
#include "strida/sorting.hpp"

namespace strida::ops {

struct RowOrder {
  /// Whether the result holds int64 positions and not elements.
  bool positions = false;
  bool descending = false;
  bool stable = true;
  /// If there are any, the rows may be only partitioned at these positions, which rise.
  std::span<const std::int64_t> ranks = {};
};

/// A sort along the last axis, which must exist. The result is in C order.
Array sort_rows(const Array& x, const RowOrder& order = {});

/// The positions along the last axis that sort by `keys`, of one shape, of which the last counts most.
Array order_by_keys(std::span<const Array> keys, bool descending = false);

/// Where `needles` belong in the vector `sorted`, which has their dtype and device.
Array search_sorted(const Array& sorted, const Array& needles, Side side);

/// `operand` as an array. A number goes on `device` with its own dtype, as in NumPy's functions that are not ufuncs.
Array as_strong_array(const Operand& operand, Device device);

}  // namespace strida::ops

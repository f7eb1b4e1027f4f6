// Reading and writing at positions that an array holds: what a device must do.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/layout.hpp"
#include "program/indexing_rules.hpp"
#include "strida/dtype.hpp"

namespace strida {

/// Integers of any dtype that pick positions along one axis of a table.
struct IndexStream {
  const void* data = nullptr;
  DType dtype = int64;
  /// Over the access's shape.
  Strides strides;
  /// The length, which is above zero, and the stride of the table's axis.
  std::int64_t extent = 0;
  std::int64_t stride = 0;
};

/// Pairs elements of a table with values. At each point of `shape`, both are found through their strides, and each
/// index then moves the table's element along an axis. No index, however wild, makes a device touch other memory.
struct IndexedAccess {
  /// At least one axis, and no length of zero.
  Shape shape;
  DType dtype = float32;
  Strides table_strides;
  Strides value_strides;
  /// At least one.
  std::span<const IndexStream> indices;
  /// Whether to find out if all the indices are in range, which waits for the device.
  bool checks = false;

  bool indices_vary(std::size_t axis) const {
    return std::ranges::any_of(indices, [&](const IndexStream& index) { return index.strides[axis] != 0; });
  }
};

struct ScatterOptions {
  /// Bool and the half types only replace, and only integers are combined bitwise.
  rules::Combine combine = rules::Combine::Replace;
  /// Whether it is known that no element of the table is reached twice.
  bool distinct = false;
};

/// Rows of values, each to be combined with the row of a table that starts at an offset. Nothing is empty.
struct SortedRows {
  DType dtype = float32;
  rules::Combine combine = rules::Combine::Add;
  std::int64_t count = 0;
  /// The offsets in ascending order, as int32 or int64, and the row of values that goes with each.
  DType offset_dtype = int64;
  const void* offsets = nullptr;
  const std::int64_t* order = nullptr;
  /// The layout of one row of the table.
  Shape row_shape;
  Strides row_strides;
  /// From one row of values to the next, and along a row in C order.
  std::int64_t value_pitch = 0;
  std::int64_t value_step = 0;
};

class Indexing {
 public:
  Indexing() = default;
  Indexing(const Indexing&) = delete;
  Indexing& operator=(const Indexing&) = delete;
  virtual ~Indexing() = default;

  /// Copies the table's elements to the values, which are in C order. False if a check fails.
  virtual bool gather(const IndexedAccess& access, const void* table, void* values) = 0;

  /// Combines the values into the table, as if in C order. False, with nothing written, if a check fails.
  virtual bool scatter(const IndexedAccess& access, const ScatterOptions& options, void* table, const void* values) = 0;

  /// Whether this way of combining takes `combine_sorted`, and not `scatter`, on this device.
  virtual bool needs_sorting(rules::Combine combine, DType dtype) const = 0;
  /// Only devices that need sorting have this. The grouping of its operations depends on the offsets alone.
  virtual void combine_sorted(const SortedRows& /*rows*/, void* /*table*/, const void* /*values*/) {}
};

}  // namespace strida

// The one gather and the one scatter that all indexing by arrays comes down to, and their forms for other operations.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "program/indexing_rules.hpp"
#include "strida/array.hpp"

namespace strida::ops {

// These four take indices that the library made. They check nothing and wait for nothing. The indices have any
// integer dtype, are in range (negative ones count from the end) and are on the device of `x`. Results are in C order.

/// NumPy's `take` along `axis`.
Array take_unchecked(const Array& x, const Array& indices, std::size_t axis);
/// NumPy's `take_along_axis`: the ranks are equal, and the other axes broadcast.
Array take_along_axis_unchecked(const Array& x, const Array& indices, std::size_t axis);
/// Writes the elements that `take_unchecked` reads, no two of which are the same. `values` has the dtype of `x`, and
/// broadcasts.
void put_unchecked(const Array& x, const Array& indices, const Array& values, std::size_t axis);
/// The same for the elements that `take_along_axis_unchecked` reads.
void put_along_axis_unchecked(const Array& x, const Array& indices, const Array& values, std::size_t axis);

/// An array of integers that picks positions along one axis.
struct Lookup {
  /// On the picked array's device, or on the CPU.
  Array indices;
  /// The axis of the picked array, and what the user calls it.
  std::size_t axis = 0;
  std::size_t named_axis = 0;
  /// The last axis of `indices` lies along the axis before this one of the picks.
  std::size_t end = 0;
  /// Whether the indices are known to be in range.
  bool trusted = false;
};

/// Elements of an array, arranged in a shape. Each axis of the array is either looked up or carried.
struct Picks {
  Array array;
  /// At least one. Each broadcasts to `shape`.
  std::vector<Lookup> lookups;
  Shape shape;
  /// For each axis of `shape`, the axis of the array that is carried along it, or -1.
  Dims carried;
  /// Whether no element is selected twice.
  bool distinct = false;
};

/// What NumPy's `take` and `take_along_axis` select. The shapes must suit.
Picks pick_subarrays(const Array& x, const Array& indices, std::size_t axis);
Picks pick_along_axis(const Array& x, const Array& indices, std::size_t axis);

/// Indices that are in range, as int64 positions from the start of an axis.
Array resolved(const Array& indices, std::int64_t extent);
/// Each picked element's offset, were the array to have `strides`. The axes `left_out`, along which no index varies,
/// get length one. The indices have been checked.
Array offsets_of(const Picks& picks, const Strides& strides, const Dims& left_out = {});

/// The first of the integers `indices` that is below `lowest` or above `highest`. It waits for the device.
std::optional<Scalar> first_outside(const Array& indices, std::int64_t lowest, std::int64_t highest);
[[noreturn]] void fail_index(std::string_view name, const Scalar& index, std::size_t axis, std::int64_t extent);
/// Indices and masks on the CPU go with an array on any device.
void check_index_device(std::string_view name, Device device, const Array& indices);
/// Throws IndexError if an index is out of range. The indices are then trusted, and on its device.
void check_indices(std::string_view name, Picks& picks);

/// The selected elements, in C order. It checks the indices that are not trusted.
Array gather(std::string_view name, Picks picks);

/// Combines each selected element with its value, in C order but for rounding. It first checks the indices that are
/// not trusted. `values` has the array's dtype and device, broadcasts to the picks, and may overlap anything.
/// Only Replace takes bool and the half types, and the bitwise ways take only integers.
void scatter(std::string_view name, Picks picks, const Array& values, rules::Combine combine = rules::Combine::Replace);

}  // namespace strida::ops

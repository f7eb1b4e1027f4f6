// What the functions that take index arrays share.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "strida/array.hpp"
#include "strida/taking.hpp"

namespace strida::ops {

/// Integers as they are, and bool as 0 and 1. Anything else is a TypeError.
Array integer_indices(std::string_view name, const Array& indices);

/// Integers brought into range by Wrap or Clip, as int64. `extent` is above zero.
Array forced_into_range(const Array& indices, std::int64_t extent, IndexMode mode);

/// The coordinates in `shape`, which is not empty, of int64 positions in C order that are in range.
std::vector<Array> coordinates_of(const Array& positions, const Shape& shape);

/// The elements of `values`, of which there are some, cycled to fill `shape` in C order, with the dtype of
/// `destination`. One value stays 0-d.
Array cycled_values(std::string_view name, const Array& destination, const Operand& values, const Shape& shape);

}  // namespace strida::ops

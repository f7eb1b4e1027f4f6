// A subscript applied to an array: the view that its basic entries give, and what its arrays pick from that.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/layout.hpp"
#include "ops/gathering.hpp"
#include "strida/array.hpp"

namespace strida::ops {

/// The offset in the storage of `x`, if there is an integer for every axis and nothing else.
std::optional<std::int64_t> element_offset(const Array& x, std::span<const Index> indices);

/// It refers to its arguments.
class Subscript {
 public:
  Subscript(const Array& x, std::span<const Index> indices);

  bool has_arrays() const { return !entries_.empty(); }
  /// The axes that arrays index are whole in it, and a 0-d mask adds one.
  Array view() const;

  /// The only array, if that is a mask with the shape of the axes that it covers.
  const Array* lone_mask() const;
  /// The first of the view's axes that an array indexes.
  std::size_t first_indexed_axis() const { return entries_[0].axis; }
  /// Where the axes of the index arrays go in the result: in their place if they are neighbours, and otherwise first.
  std::size_t placement() const;

  /// There must be an array. It waits for the device of each mask. With no array, see `view`.
  Picks picks(std::string_view name) const;

 private:
  struct Entry {
    const Array* array;
    /// The first axis that it indexes, in the view and in `x`.
    std::size_t axis;
    std::size_t named_axis;
  };

  const Array& x_;
  std::span<const Index> indices_;
  Layout layout_;
  std::vector<Entry> entries_;
};

/// `value` as an array of the dtype and device of `destination` that broadcasts to `shape`.
Array assigned_values(std::string_view name, const Array& destination, const Operand& value, const Shape& shape);

}  // namespace strida::ops

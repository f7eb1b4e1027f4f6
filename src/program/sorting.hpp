// Sorting and searching: what a device must do.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "program/sorting_rules.hpp"
#include "strida/dtype.hpp"

namespace strida {

/// A sort of each row of a contiguous matrix. No size is zero.
struct RowSort {
  /// An integer or real dtype.
  DType dtype = float32;
  std::int64_t rows = 0;
  std::int64_t length = 0;
  const void* source = nullptr;
  /// Has the source's shape, and does not overlap it.
  void* result = nullptr;
  /// Whether the result holds the int64 position that each element had in its row, and not the element.
  bool positions = false;
  bool descending = false;
  bool stable = true;
  /// If there are any, it is enough to partition each row at these positions, which rise.
  std::span<const std::int64_t> ranks;
};

constexpr rules::NumberKind number_kind(DType dtype) {
  if (is_complex(dtype)) return rules::NumberKind::Complex;
  return is_floating(dtype) ? rules::NumberKind::Real : rules::NumberKind::Integer;
}

/// The size of an element, or of one part of a complex one.
constexpr std::size_t key_bytes(DType dtype) { return is_complex(dtype) ? itemsize(dtype) / 2 : itemsize(dtype); }

constexpr rules::KeyOrder key_order(DType dtype, bool descending = false) {
  const std::uint64_t sign = std::uint64_t{1} << (8 * key_bytes(dtype) - 1);
  if (number_kind(dtype) == rules::NumberKind::Integer) {
    const std::uint64_t flip = is_signed_integer(dtype) ? sign : 0;
    return {descending ? ~flip : flip, 0};
  }
  const int fraction_bits = dtype == float16 ? 10 : dtype == bfloat16 ? 7 : key_bytes(dtype) == 4 ? 23 : 52;
  return {descending ? sign : 0, sign - (std::uint64_t{1} << fraction_bits)};
}

class Sorting {
 public:
  Sorting() = default;
  Sorting(const Sorting&) = delete;
  Sorting& operator=(const Sorting&) = delete;
  virtual ~Sorting() = default;

  virtual void sort(const RowSort& task) = 0;
  /// Both arrays are contiguous and not empty, and have `dtype`, which is not bool.
  virtual void search(DType dtype, const rules::SearchParameters& task) = 0;
};

}  // namespace strida

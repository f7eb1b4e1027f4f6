// Where a view's elements lie in its storage, and arithmetic on shapes and strides.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "strida/dims.hpp"

namespace strida {

/// Element `i` is at `offset + dot(i, strides)`, counted in elements of the view's dtype.
struct Layout {
  Shape shape;
  Strides strides;
  std::int64_t offset = 0;
};

/// Bit `i` stands for axis `i`.
using AxisMask = std::uint64_t;

constexpr AxisMask axis_bit(std::size_t axis) { return AxisMask{1} << axis; }
constexpr bool has_axis(AxisMask mask, std::size_t axis) { return (mask & axis_bit(axis)) != 0; }

inline std::int64_t element_count(const Shape& shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return count;
}

/// For a count `a` and a positive `b`, however near either is to 2^63.
constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return a > 0 ? (a - 1) / b + 1 : 0; }
static_assert(ceil_div(INT64_MAX, 2) == std::int64_t{1} << 62 && ceil_div(2, INT64_MAX) == 1 && ceil_div(0, 3) == 0);

Strides c_strides(const Shape& shape);
Strides f_strides(const Shape& shape);
bool is_c_contiguous(const Shape& shape, const Strides& strides);
bool is_f_contiguous(const Shape& shape, const Strides& strides);

/// Whether `a` and `b` agree along every axis of more than one element. Other axes may have any stride.
bool same_strides(const Shape& shape, const Strides& a, const Strides& b);
/// Whether the two reach the same elements at the same positions.
bool same_elements(const Layout& a, const Layout& b);

/// The axes from slowest to fastest, by the size of `operands`' strides, as NumPy's iterator orders them. Zero
/// strides have no say. Where operands disagree, C order stands, or the first with a say wins if `first_wins`.
Dims axis_order(const Shape& shape, std::span<const Strides* const> operands, bool first_wins = false);

/// Gapless positive strides with the axes in `order`, slowest first.
Strides dense_strides(const Shape& shape, const Dims& order);

/// Gapless strides in the same order as `strides`: NumPy's order 'K'.
Strides strides_like(const Shape& shape, const Strides& strides);

/// Whether the elements of a non-empty view fill a block of memory that starts at the first.
bool is_dense(const Shape& shape, const Strides& strides);

/// The `axis_order` of NumPy's copies in order 'K'. Unlike its arithmetic, they make broadcast axes the fastest.
Dims copy_order(const Shape& shape, const Strides& strides);

/// `layout`'s strides once it is broadcast to `shape`, which must be possible. Axes of length one get stride 0.
Strides broadcast_strides(const Layout& layout, const Shape& shape);

/// The lowest and highest element that a non-empty view touches, relative to its first.
struct Reach {
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
};
Reach reach(const Shape& shape, const Strides& strides);

/// The number of elements a view touches, not counting repeats along zero strides.
std::int64_t distinct_count(const Shape& shape, const Strides& strides);

/// The shorter of two axes that may reach the same element, as a sliding window's do, or an axis that repeats one.
/// With none, every position of the non-empty view is an element of its own.
std::optional<std::size_t> overlapping_axis(const Shape& shape, const Strides& strides);

}  // namespace strida

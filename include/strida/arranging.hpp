// Raising an array's rank, turning it over, and repeating it.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <vector>

#include "strida/api.hpp"
#include "strida/array.hpp"

namespace strida {

/// A view with at least one axis.
STRIDA_API Array atleast_1d(const Array& x);
/// A view with at least two axes, in which a vector is a row.
STRIDA_API Array atleast_2d(const Array& x);
/// A view with at least three axes: (n) becomes (1, n, 1), and (m, n) becomes (m, n, 1).
STRIDA_API Array atleast_3d(const Array& x);

/// Views of the arrays in the shape that they all broadcast to; those that had to grow are read-only.
STRIDA_API std::vector<Array> broadcast_arrays(std::span<const Array> arrays);
inline std::vector<Array> broadcast_arrays(std::initializer_list<Array> arrays) {
  return broadcast_arrays(std::span<const Array>(arrays));
}

/// A view with the second axis reversed.
STRIDA_API Array fliplr(const Array& x);
/// A view with the first axis reversed.
STRIDA_API Array flipud(const Array& x);

struct Rot90Options {
  /// The number of quarter turns.
  std::int64_t k = 1;
  /// A turn takes the first of these towards the second.
  std::array<std::int64_t, 2> axes = {0, 1};
};

/// A view rotated by quarter turns in the plane of two axes.
STRIDA_API Array rot90(const Array& x, const Rot90Options& options = {});
/// A view with `axis` moved to just before the axis that is now at `start`.
STRIDA_API Array rollaxis(const Array& x, std::int64_t axis, std::int64_t start = 0);

/// The whole of `x` repeated along each axis; the shorter of its shape and `repetitions` gets leading ones.
STRIDA_API Array tile(const Array& x, const Dims& repetitions);

struct RepeatOptions {
  /// If absent, the array is flattened first.
  std::optional<std::int64_t> axis = std::nullopt;
};

/// Each element repeated `count` times in a row along one axis.
STRIDA_API Array repeat(const Array& x, std::int64_t count, const RepeatOptions& options = {});
/// Each element along one axis repeated as often as its entry in `counts` says; it waits for the device of `counts`.
STRIDA_API Array repeat(const Array& x, const Array& counts, const RepeatOptions& options = {});

}  // namespace strida

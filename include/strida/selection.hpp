// The elements that meet a condition, and their positions. A result's shape depends on values, so each function waits
// for the device, once.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "strida/api.hpp"
#include "strida/array.hpp"
#include "strida/options.hpp"

namespace strida {

/// The int64 positions of the non-zero elements in C order, as one array for each axis: NumPy's `where(x)` too.
STRIDA_API std::vector<Array> nonzero(const Array& x);
/// The positions of the non-zero elements in the flattened array.
STRIDA_API Array flatnonzero(const Array& x);
/// The positions of the non-zero elements, as a matrix with one row for each.
STRIDA_API Array argwhere(const Array& x);

struct CompressOptions {
  /// If absent, the array is flattened first.
  std::optional<std::int64_t> axis = std::nullopt;
};

/// The slices of `x` along an axis for which the vector `condition`, which may be shorter, is true.
STRIDA_API Array compress(const Array& condition, const Array& x, const CompressOptions& options = {});
/// The elements of the flattened `x` for which the flattened `condition` is true.
STRIDA_API Array extract(const Array& condition, const Array& x);

struct TrimZerosOptions {
  /// Which ends are trimmed.
  bool front = true;
  bool back = true;
  Axes axis = std::nullopt;
};

/// A view without the slices at the ends of the given axes, or of all, that hold only zeros.
STRIDA_API Array trim_zeros(const Array& x, const TrimZerosOptions& options = {});

}  // namespace strida

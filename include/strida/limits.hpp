// The ranges and precisions of dtypes.
#pragma once

#include <cstdint>

#include "strida/api.hpp"
#include "strida/dtype.hpp"

namespace strida {

struct FloatInfo {
  /// For a complex dtype, that of one part, which the rest then describes.
  DType dtype = float64;
  int bits = 0;
  /// The distance from 1 to the next number.
  double eps = 0;
  /// The finite numbers furthest from zero.
  double min = 0;
  double max = 0;
  double smallest_normal = 0;
  double smallest_subnormal = 0;
};

/// The limits of a floating-point or complex dtype.
STRIDA_API FloatInfo finfo(DType dtype);

struct IntegerInfo {
  DType dtype = int64;
  int bits = 0;
  std::int64_t min = 0;
  std::uint64_t max = 0;
};

/// The limits of an integer dtype.
STRIDA_API IntegerInfo iinfo(DType dtype);

}  // namespace strida

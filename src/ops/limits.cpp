// Limits, worked out from the widths of each dtype's fields.
#include "strida/limits.hpp"

#include <cmath>
#include <limits>

#include "core/fail.hpp"
#include "program/primitive.hpp"

namespace strida {

FloatInfo finfo(DType dtype) {
  const DType part = real_dtype(dtype);
  if (!is_floating(part)) fail<ValueError>("finfo: {} is not a floating-point dtype", dtype);
  const int bits = 8 * static_cast<int>(itemsize(part));
  const int exponent_bits = part == float16 ? 5 : part == float64 ? 11 : 8;
  const int bias = (1 << (exponent_bits - 1)) - 1;
  const double eps = std::ldexp(1.0, 1 + exponent_bits - bits);
  const double largest = std::ldexp(2 - eps, bias);
  const double smallest = std::ldexp(1.0, 1 - bias);
  return {part, bits, eps, -largest, largest, smallest, smallest * eps};
}

IntegerInfo iinfo(DType dtype) {
  if (!is_integer(dtype)) fail<ValueError>("iinfo: {} is not an integer dtype", dtype);
  const int bits = 8 * static_cast<int>(itemsize(dtype));
  const std::uint64_t all_ones = std::numeric_limits<std::uint64_t>::max() >> (64 - bits);
  if (is_unsigned_integer(dtype)) return {dtype, bits, 0, all_ones};
  return {dtype, bits, -static_cast<std::int64_t>(all_ones / 2) - 1, all_ones / 2};
}

}  // namespace strida

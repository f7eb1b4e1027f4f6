// The functions on single elements that are not ufuncs, because they take options or give two results.
#pragma once

#include <cstdint>

#include "strida/api.hpp"
#include "strida/array.hpp"

namespace strida {

struct RoundOptions {
  /// A negative number rounds to tens, hundreds and so on.
  std::int64_t decimals = 0;
};

/// The nearest number with so many decimal places, with ties going to the even one.
STRIDA_API Array round(const Array& x, const RoundOptions& options);

struct DivmodResult {
  Array quotient;
  Array remainder;
};

/// `floor_divide` and `remainder` together.
STRIDA_API DivmodResult divmod(Operand x1, Operand x2);

struct ModfResult {
  Array fraction;
  Array whole;
};

/// The fractional and the whole part, each with the sign of `x`.
STRIDA_API ModfResult modf(const Array& x);

struct FrexpResult {
  /// From 1/2 up to 1 in magnitude, unless it is zero or not finite.
  Array mantissa;
  /// Of dtype int32.
  Array exponent;
};

/// The mantissa and the power of two that `ldexp` would make `x` from.
STRIDA_API FrexpResult frexp(const Array& x);

struct AngleOptions {
  /// Whether the result is in degrees, and not in radians.
  bool deg = false;
};

/// The angle of a complex number from the positive real axis.
STRIDA_API Array angle(const Array& z, const AngleOptions& options = {});
/// Whether the imaginary part of each element is zero.
STRIDA_API Array isreal(const Array& x);
/// Whether the imaginary part of each element is not zero.
STRIDA_API Array iscomplex(const Array& x);

/// The polynomial at `x`. The coefficients lie along the first axis, highest degree first, and each may be an array
/// that broadcasts with `x`.
STRIDA_API Array polyval(const Array& coefficients, const Array& x);

}  // namespace strida

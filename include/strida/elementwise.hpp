// Functions that work element by element. Operands broadcast and promote as in NumPy 2.
#pragma once

#include <optional>

#include "strida/api.hpp"
#include "strida/array.hpp"

namespace strida {

// Arithmetic

/// The sum `x1 + x2`.
STRIDA_API Array add(Operand x1, Operand x2);
/// The difference `x1 - x2`.
STRIDA_API Array subtract(Operand x1, Operand x2);
/// The product `x1 * x2`.
STRIDA_API Array multiply(Operand x1, Operand x2);
/// The quotient `x1 / x2`, in floating point even for integers.
STRIDA_API Array divide(Operand x1, Operand x2);
/// The quotient `x1 / x2`, or 0 where `x2` is 0.
STRIDA_API Array divide_no_nan(Operand x1, Operand x2);
/// The quotient rounded down; an integer divided by zero gives 0.
STRIDA_API Array floor_divide(Operand x1, Operand x2);
/// The remainder of `floor_divide`, which has the sign of `x2`.
STRIDA_API Array remainder(Operand x1, Operand x2);
/// The remainder of division rounded towards zero, which has the sign of `x1`.
STRIDA_API Array fmod(Operand x1, Operand x2);
/// The quotient rounded towards zero, which goes with `fmod`; an integer divided by zero gives 0.
STRIDA_API Array trunc_divide(Operand x1, Operand x2);
/// `x1` less the nearest multiple of `x2`, with ties going to the even multiple.
STRIDA_API Array ieee_remainder(Operand x1, Operand x2);
/// The greatest common divisor of two integers.
STRIDA_API Array gcd(Operand x1, Operand x2);
/// The least common multiple of two integers.
STRIDA_API Array lcm(Operand x1, Operand x2);
/// `x1` raised to the power `x2`; an integer takes no negative integer exponent.
STRIDA_API Array pow(Operand x1, Operand x2);
/// `x1` raised to the power `x2`, in float64 or complex128.
STRIDA_API Array float_power(Operand x1, Operand x2);
/// The negation `-x`.
STRIDA_API Array negative(Operand x);
/// A copy of a numeric array: `+x`.
STRIDA_API Array positive(Operand x);
/// The absolute value, or the modulus of a complex number.
STRIDA_API Array abs(Operand x);
/// The absolute value of a real number, in floating point.
STRIDA_API Array fabs(Operand x);
/// -1, 0 or 1 by sign, or `x / abs(x)` for a complex number.
STRIDA_API Array sign(Operand x);
/// 0 where `x1` is negative, 1 where it is positive, and `x2` where it is zero.
STRIDA_API Array heaviside(Operand x1, Operand x2);
/// The square `x * x`.
STRIDA_API Array square(Operand x);
/// The reciprocal `1 / x`, in the dtype of `x`.
STRIDA_API Array reciprocal(Operand x);
/// The principal square root.
STRIDA_API Array sqrt(Operand x);
/// The reciprocal of the square root.
STRIDA_API Array rsqrt(Operand x);
/// The real cube root, or the principal one of a complex number.
STRIDA_API Array cbrt(Operand x);
/// `sqrt(x1 * x1 + x2 * x2)`, without needless overflow.
STRIDA_API Array hypot(Operand x1, Operand x2);
/// The magnitude of `x1` with the sign of `x2`.
STRIDA_API Array copysign(Operand x1, Operand x2);
/// `x1` times 2 to the power of the integer `x2`.
STRIDA_API Array ldexp(Operand x1, Operand x2);
/// The next floating-point number after `x1` in the direction of `x2`.
STRIDA_API Array nextafter(Operand x1, Operand x2);
/// The step from `x` to the next floating-point number.
STRIDA_API Array spacing(Operand x);
/// `abs(x1 - x2) / (abs(x1) + abs(x2))`, or 0 where the two are equal.
STRIDA_API Array relative_error(Operand x1, Operand x2);

// Rounding

/// The largest whole number that is not above `x`.
STRIDA_API Array floor(Operand x);
/// The smallest whole number that is not below `x`.
STRIDA_API Array ceil(Operand x);
/// The whole part of `x`, rounded towards zero.
STRIDA_API Array trunc(Operand x);
/// The nearest whole number in floating point, with ties going to the even one.
STRIDA_API Array rint(Operand x);
/// The nearest whole number, with ties going to the even one; integers stay integers.
STRIDA_API Array round(Operand x);
/// The nearest whole number, with ties going away from zero; integers stay integers.
STRIDA_API Array round_half_away(Operand x);

// Exponentials and logarithms

/// e raised to the power `x`.
STRIDA_API Array exp(Operand x);
/// 2 raised to the power `x`.
STRIDA_API Array exp2(Operand x);
/// `exp(x) - 1`, accurate near zero.
STRIDA_API Array expm1(Operand x);
/// The natural logarithm.
STRIDA_API Array log(Operand x);
/// The logarithm to base 2.
STRIDA_API Array log2(Operand x);
/// The logarithm to base 10.
STRIDA_API Array log10(Operand x);
/// `log(1 + x)`, accurate near zero.
STRIDA_API Array log1p(Operand x);
/// `log(exp(x1) + exp(x2))`, without overflow.
STRIDA_API Array logaddexp(Operand x1, Operand x2);
/// `log2(exp2(x1) + exp2(x2))`, without overflow.
STRIDA_API Array logaddexp2(Operand x1, Operand x2);

// Trigonometry

/// The sine of an angle in radians.
STRIDA_API Array sin(Operand x);
/// The cosine of an angle in radians.
STRIDA_API Array cos(Operand x);
/// The tangent of an angle in radians.
STRIDA_API Array tan(Operand x);
/// The inverse sine, in radians.
STRIDA_API Array asin(Operand x);
/// The inverse cosine, in radians.
STRIDA_API Array acos(Operand x);
/// The inverse tangent, in radians.
STRIDA_API Array atan(Operand x);
/// The inverse tangent of `x1 / x2`, in the quadrant that their signs choose.
STRIDA_API Array atan2(Operand x1, Operand x2);
/// The hyperbolic sine.
STRIDA_API Array sinh(Operand x);
/// The hyperbolic cosine.
STRIDA_API Array cosh(Operand x);
/// The hyperbolic tangent.
STRIDA_API Array tanh(Operand x);
/// The inverse hyperbolic sine.
STRIDA_API Array asinh(Operand x);
/// The inverse hyperbolic cosine.
STRIDA_API Array acosh(Operand x);
/// The inverse hyperbolic tangent.
STRIDA_API Array atanh(Operand x);
/// The angle `x`, converted from degrees to radians.
STRIDA_API Array deg2rad(Operand x);
/// The angle `x`, converted from radians to degrees.
STRIDA_API Array rad2deg(Operand x);
/// `sin(pi * x) / (pi * x)`, and 1 at zero.
STRIDA_API Array sinc(Operand x);
/// `sin(x) / x`, and 1 at zero.
STRIDA_API Array sinc_unnormalized(Operand x);
/// The modified Bessel function of the first kind, of order 0.
STRIDA_API Array i0(Operand x);

// Complex numbers

/// The real part, as a view.
STRIDA_API Array real(Operand x);
/// The imaginary part, as a view; read-only zeros if `x` is not complex.
STRIDA_API Array imag(Operand x);
/// The complex conjugate.
STRIDA_API Array conj(Operand x);

// Classification

/// Whether `x` is NaN.
STRIDA_API Array isnan(Operand x);
/// Whether `x` is infinite.
STRIDA_API Array isinf(Operand x);
/// Whether `x` is neither infinite nor NaN.
STRIDA_API Array isfinite(Operand x);
/// Whether the sign bit of `x` is set, as it is for -0.0.
STRIDA_API Array signbit(Operand x);

// Comparison and selection

/// Whether `x1 == x2`.
STRIDA_API Array equal(Operand x1, Operand x2);
/// Whether `x1 != x2`.
STRIDA_API Array not_equal(Operand x1, Operand x2);
/// Whether `x1 < x2`.
STRIDA_API Array less(Operand x1, Operand x2);
/// Whether `x1 <= x2`.
STRIDA_API Array less_equal(Operand x1, Operand x2);
/// Whether `x1 > x2`.
STRIDA_API Array greater(Operand x1, Operand x2);
/// Whether `x1 >= x2`.
STRIDA_API Array greater_equal(Operand x1, Operand x2);
/// The larger of the two, or NaN if either is NaN.
STRIDA_API Array maximum(Operand x1, Operand x2);
/// The smaller of the two, or NaN if either is NaN.
STRIDA_API Array minimum(Operand x1, Operand x2);
/// The larger of the two, or the other if one is NaN.
STRIDA_API Array fmax(Operand x1, Operand x2);
/// The smaller of the two, or the other if one is NaN.
STRIDA_API Array fmin(Operand x1, Operand x2);
/// The one of larger magnitude, with its sign: `x2` in a tie, and NaN if either is NaN.
STRIDA_API Array maxmag(Operand x1, Operand x2);
/// The one of smaller magnitude, with its sign: `x2` in a tie, and NaN if either is NaN.
STRIDA_API Array minmag(Operand x1, Operand x2);
/// `x` limited to the interval from `min` to `max`.
STRIDA_API Array clip(Operand x, Operand min, Operand max);
/// `x1` where `condition` is true, and `x2` elsewhere.
STRIDA_API Array where(Operand condition, Operand x1, Operand x2);

// Logic and bits

/// Whether `x` is zero.
STRIDA_API Array logical_not(Operand x);
/// Whether both are non-zero.
STRIDA_API Array logical_and(Operand x1, Operand x2);
/// Whether either is non-zero.
STRIDA_API Array logical_or(Operand x1, Operand x2);
/// Whether exactly one is non-zero.
STRIDA_API Array logical_xor(Operand x1, Operand x2);
/// Every bit flipped: `~x`.
STRIDA_API Array bitwise_invert(Operand x);
/// The bits set in both: `x1 & x2`.
STRIDA_API Array bitwise_and(Operand x1, Operand x2);
/// The bits set in either: `x1 | x2`.
STRIDA_API Array bitwise_or(Operand x1, Operand x2);
/// The bits set in exactly one: `x1 ^ x2`.
STRIDA_API Array bitwise_xor(Operand x1, Operand x2);
/// The bits of `x1` moved `x2` places to the left.
STRIDA_API Array bitwise_left_shift(Operand x1, Operand x2);
/// The bits of `x1` moved `x2` places to the right, keeping its sign.
STRIDA_API Array bitwise_right_shift(Operand x1, Operand x2);
/// How many bits are set in `abs(x)`, as uint8.
STRIDA_API Array bitwise_count(Operand x);
/// The bits of `x1` rotated `x2` places to the left, in the dtype of `x1`.
STRIDA_API Array rotl(Operand x1, Operand x2);
/// The bits of `x1` rotated `x2` places to the right, in the dtype of `x1`.
STRIDA_API Array rotr(Operand x1, Operand x2);

struct ClipOptions {
  std::optional<Operand> min = std::nullopt;
  std::optional<Operand> max = std::nullopt;
};

/// `x` limited on the sides that are given: `clip(x, {.min = 0})`.
STRIDA_API Array clip(Operand x, const ClipOptions& options);

}  // namespace strida

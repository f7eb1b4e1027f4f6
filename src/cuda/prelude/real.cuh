// The body of each primitive, as `op_<name>`, for bool, integers and floats. complex.cuh adds the overloads for
// complex numbers that the shared scalar rules do not already give.
#pragma once

#include "cuda/prelude/types.cuh"

#define STRIDA_UNARY(name, body) \
  template <class T>             \
  T op_##name(T x) {             \
    return body;                 \
  }
#define STRIDA_BINARY(name, body) \
  template <class T>              \
  T op_##name(T a, T b) {         \
    return body;                  \
  }
#define STRIDA_TEST(name, body) \
  template <class T>            \
  bool op_##name(T x) {         \
    return body;                \
  }
#define STRIDA_COMPARISON(name, body) \
  template <class T>                  \
  bool op_##name(T a, T b) {          \
    return body;                      \
  }

STRIDA_UNARY(negative, rules::negative(x))
STRIDA_UNARY(abs, rules::abs(x))
STRIDA_UNARY(sign, rules::sign(x))
STRIDA_UNARY(invert, ~x)
inline bool op_invert(bool x) { return !x; }
STRIDA_UNARY(floor, floor(x))
STRIDA_UNARY(ceil, ceil(x))
STRIDA_UNARY(trunc, trunc(x))
STRIDA_UNARY(rint, rint(x))
STRIDA_UNARY(sqrt, sqrt(x))
STRIDA_UNARY(cbrt, cbrt(x))
STRIDA_UNARY(exp, exp(x))
STRIDA_UNARY(exp2, exp2(x))
STRIDA_UNARY(expm1, expm1(x))
STRIDA_UNARY(log, log(x))
STRIDA_UNARY(log2, log2(x))
STRIDA_UNARY(log10, log10(x))
STRIDA_UNARY(log1p, log1p(x))
STRIDA_UNARY(sin, sin(x))
STRIDA_UNARY(cos, cos(x))
STRIDA_UNARY(tan, tan(x))
STRIDA_UNARY(asin, asin(x))
STRIDA_UNARY(acos, acos(x))
STRIDA_UNARY(atan, atan(x))
STRIDA_UNARY(sinh, sinh(x))
STRIDA_UNARY(cosh, cosh(x))
STRIDA_UNARY(tanh, tanh(x))
STRIDA_UNARY(asinh, asinh(x))
STRIDA_UNARY(acosh, acosh(x))
STRIDA_UNARY(atanh, atanh(x))
STRIDA_UNARY(exp10, exp10(x))
STRIDA_UNARY(erf, erf(x))
STRIDA_UNARY(erfc, erfc(x))
STRIDA_UNARY(erfcx, erfcx(x))
STRIDA_UNARY(erfinv, erfinv(x))
STRIDA_UNARY(erfcinv, erfcinv(x))
STRIDA_UNARY(ndtr, normcdf(x))
STRIDA_UNARY(tgamma, tgamma(x))
STRIDA_UNARY(lgamma, lgamma(x))
STRIDA_UNARY(exponent, rules::binary_exponent(x))
// The shift drops the bits that widening adds.
STRIDA_UNARY(bit_count, __popcll(rules::wrapping(x) << 8 * (sizeof(rules::wrapping(x)) - sizeof(T))))
STRIDA_TEST(isnan, rules::is_nan(x))
STRIDA_TEST(isinf, rules::is_inf(x))
STRIDA_TEST(isfinite, !rules::is_nan(x) && !rules::is_inf(x))
STRIDA_TEST(signbit, signbit(x))

STRIDA_BINARY(add, rules::add(a, b))
STRIDA_BINARY(subtract, rules::subtract(a, b))
STRIDA_BINARY(multiply, rules::multiply(a, b))
STRIDA_BINARY(divide, a / b)
STRIDA_BINARY(floor_divide, rules::floor_divide(a, b))
STRIDA_BINARY(remainder, rules::remainder(a, b))
STRIDA_BINARY(fmod, rules::fmod(a, b))
STRIDA_BINARY(maximum, rules::maximum(a, b))
STRIDA_BINARY(minimum, rules::minimum(a, b))
STRIDA_BINARY(atan2, atan2(a, b))
STRIDA_BINARY(copysign, copysign(a, b))
STRIDA_BINARY(ldexp, rules::times_power_of_two(a, b))
STRIDA_BINARY(nextafter, nextafter(a, b))
STRIDA_BINARY(ieee_remainder, remainder(a, b))
STRIDA_BINARY(gcd, rules::gcd(a, b))
STRIDA_COMPARISON(equal, a == b)
STRIDA_COMPARISON(not_equal, a != b)
STRIDA_COMPARISON(less, a < b)
STRIDA_COMPARISON(less_equal, a <= b)
STRIDA_BINARY(bitwise_and, (a & b))
STRIDA_BINARY(bitwise_or, a | b)
STRIDA_BINARY(bitwise_xor, a ^ b)
STRIDA_BINARY(left_shift, rules::left_shift(a, b))
STRIDA_BINARY(right_shift, rules::right_shift(a, b))

// CUDA's hypot can round the largest number up to infinity, even when the other side is too small to count.
template <class T>
T op_hypot(T a, T b) {
  const T x = fabs(a);
  const T y = fabs(b);
  if (rules::is_inf(x) || y <= x * T(0x1p-30)) return x;
  if (rules::is_inf(y) || x <= y * T(0x1p-30)) return y;
  return hypot(x, y);
}

template <class T>
T op_pow(T a, T b) {
  if constexpr (rules::is_float<T>) {
    return pow(a, b);
  } else {
    return rules::integer_pow(a, b);
  }
}

template <class T>
Complex<T> op_make_complex(T re, T im) {
  return {re, im};
}

template <class T>
T op_where(bool condition, T a, T b) {
  return condition ? a : b;
}

// NumPy's meaning of the operations on one element, wherever C++ differs from it or leaves the result undefined.
//
// Both devices use these bodies. The text is also compiled by NVRTC, as C++17 and with no headers at all.
#pragma once

#ifndef __CUDACC_RTC__
#include <cmath>
#endif

namespace strida::rules {

#ifndef __CUDACC_RTC__
using std::copysign;
using std::fabs;
using std::floor;
using std::frexp;
using std::hypot;
using std::ldexp;
inline float truncated_remainder(float a, float b) { return std::fmod(a, b); }
inline double truncated_remainder(double a, double b) { return std::fmod(a, b); }
#else
inline float truncated_remainder(float a, float b) { return ::fmodf(a, b); }
inline double truncated_remainder(double a, double b) { return ::fmod(a, b); }
#endif

// These describe the built-in arithmetic types only.
template <class T>
inline constexpr bool is_float = false;
template <>
inline constexpr bool is_float<float> = true;
template <>
inline constexpr bool is_float<double> = true;
template <class T>
inline constexpr bool is_signed = static_cast<T>(-1) < static_cast<T>(0);

/// An integer in an unsigned type that C++ does not promote to `int`, so that arithmetic on it wraps.
template <class T>
constexpr auto wrapping(T x) {
  if constexpr (sizeof(T) == 8) {
    return static_cast<unsigned long long>(x);
  } else {
    return static_cast<unsigned>(x);
  }
}

#ifdef __CUDA_ARCH__
inline unsigned opaque(unsigned bits) {
  asm("" : "+r"(bits));
  return bits;
}
#endif

/// The low bits of an integer. A GPU's compiler is kept from moving the arithmetic behind them into 16 bits: CUDA 13.0
/// assembles `neg.s16` and `abs.s16` as if the lowest value did not wrap, and later steps then see the wrong sign.
template <class T, class Wide>
constexpr T wrapped(Wide x) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) < 4 && sizeof(T) < sizeof(Wide)) return static_cast<T>(opaque(static_cast<unsigned>(x)));
#endif
  return static_cast<T>(x);
}

/// Never true for an integer.
template <class T>
constexpr bool is_nan(T x) {
  return x != x;  // NOLINT(misc-redundant-expression): only NaN differs from itself
}

template <class T>
bool is_inf(T x) {
  return fabs(x) > static_cast<T>(sizeof(T) == 4 ? 3.40282346638528859812e38 : 1.79769313486231570815e308);
}

template <class T>
bool is_finite(T x) {
  return !is_nan(x) && !is_inf(x);
}

template <class T>
constexpr T add(T a, T b) {
  if constexpr (is_float<T>) {
    return a + b;
  } else {
    return wrapped<T>(wrapping(a) + wrapping(b));
  }
}

template <class T>
constexpr T subtract(T a, T b) {
  if constexpr (is_float<T>) {
    return a - b;
  } else {
    return wrapped<T>(wrapping(a) - wrapping(b));
  }
}

template <class T>
constexpr T multiply(T a, T b) {
  if constexpr (is_float<T>) {
    return a * b;
  } else {
    return wrapped<T>(wrapping(a) * wrapping(b));
  }
}

template <class T>
constexpr T negative(T x) {
  if constexpr (is_float<T>) {
    return -x;
  } else {
    return wrapped<T>(0U - wrapping(x));
  }
}

template <class T>
T abs(T x) {
  if constexpr (is_float<T>) {
    return fabs(x);
  } else if constexpr (is_signed<T>) {
    return x < 0 ? rules::negative(x) : x;
  } else {
    return x;
  }
}

/// Either zero gives +0, and NaN gives NaN.
template <class T>
constexpr T sign(T x) {
  if (x == 0) return 0;
  if (is_nan(x)) return x;
  return static_cast<T>(x > 0 ? 1 : -1);
}

/// NaN wins.
template <class T>
constexpr T maximum(T a, T b) {
  return a >= b || is_nan(a) ? a : b;
}

template <class T>
constexpr T minimum(T a, T b) {
  return a <= b || is_nan(a) ? a : b;
}

/// The remainder with the sign of `a`. An integer divisor of zero gives 0.
template <class T>
T fmod(T a, T b) {
  if constexpr (is_float<T>) {
    return truncated_remainder(a, b);
  } else {
    // The lowest value divided by -1 would trap.
    if (b == 0 || (is_signed<T> && b == static_cast<T>(-1))) return 0;
    return static_cast<T>(a % b);
  }
}

/// The remainder with the sign of `b`. An integer divisor of zero gives 0.
template <class T>
T remainder(T a, T b) {
  const T rest = rules::fmod(a, b);
  if constexpr (is_float<T>) {
    if (rest == 0) return copysign(static_cast<T>(0), b);
  }
  if constexpr (is_signed<T>) {
    if (rest != 0 && (rest < 0) != (b < 0)) return wrapped<T>(rest + b);
  }
  return rest;
}

/// The quotient that goes with `remainder`. An integer divisor of zero gives 0. An infinite dividend gives an infinity,
/// as the Array API standard asks, and not NumPy's NaN.
template <class T>
T floor_divide(T a, T b) {
  if constexpr (is_float<T>) {
    if (b == 0 || is_inf(a)) return a / b;
    const T rest = truncated_remainder(a, b);
    T quotient = (a - rest) / b;
    if (rest != 0 && (rest < 0) != (b < 0)) quotient -= 1;
    if (quotient == 0) return copysign(static_cast<T>(0), a / b);
    // The quotient is a whole number but for its rounding error.
    const T below = floor(quotient);
    return quotient - below > static_cast<T>(0.5) ? below + 1 : below;
  } else if constexpr (is_signed<T>) {
    if (b == 0) return 0;
    if (b == -1) return rules::negative(a);
    const T quotient = static_cast<T>(a / b);
    return quotient * b != a && (a < 0) != (b < 0) ? wrapped<T>(quotient - 1) : quotient;
  } else {
    return b == 0 ? b : static_cast<T>(a / b);
  }
}

/// The power of an integer, wrapped. The exponent is taken as unsigned.
template <class T>
constexpr T integer_pow(T base, T exponent) {
  auto result = wrapping(static_cast<T>(1));
  auto square = wrapping(base);
  for (auto rest = wrapping(exponent); rest != 0; rest >>= 1U) {
    if ((rest & 1U) != 0) result *= square;
    square *= square;
  }
  return wrapped<T>(result);
}

/// Never negative, but for the lowest value's magnitude, which wraps.
template <class T>
T gcd(T a, T b) {
  const auto magnitude = [](T x) { return rules::sign(x) == static_cast<T>(-1) ? 0U - wrapping(x) : wrapping(x); };
  auto divisor = magnitude(a);
  for (auto rest = magnitude(b); rest != 0;) {
    const auto next = divisor % rest;
    divisor = rest;
    rest = next;
  }
  return wrapped<T>(divisor);
}

/// The power of two that leaves a magnitude from 1/2 up to 1. Zero, infinities and NaN give 0.
template <class T>
T binary_exponent(T x) {
  int power = 0;
  if (is_finite(x)) frexp(x, &power);
  return static_cast<T>(power);
}

/// `x * 2^power`, for a whole `power` of any size.
template <class T>
T times_power_of_two(T x, T power) {
  constexpr T limit = 4096;
  return ldexp(x, static_cast<int>(power > limit ? limit : power > -limit ? power : -limit));
}

/// A count that is negative, or not below the width, shifts every bit out.
template <class T>
constexpr T left_shift(T x, T count) {
  return wrapping(count) < 8 * sizeof(T) ? wrapped<T>(wrapping(x) << wrapping(count)) : static_cast<T>(0);
}

template <class T>
constexpr T right_shift(T x, T count) {
  if (wrapping(count) < 8 * sizeof(T)) return static_cast<T>(x >> wrapping(count));
  return is_signed<T> ? static_cast<T>(x >> (8 * sizeof(T) - 1)) : static_cast<T>(0);
}

/// Truncates a float or double to an integer type other than bool, as NumPy does on x86-64: through int32 or int64,
/// where NaN and values out of range give the lowest value, and then wrapped.
template <class To, class From>
constexpr To float_to_integer(From x) {
  if constexpr (sizeof(To) < 4 || (sizeof(To) == 4 && is_signed<To>)) {
    constexpr From limit = 2147483648.0;
    return static_cast<To>(x > -limit && x < limit ? static_cast<int>(x) : -2147483647 - 1);
  } else {
    constexpr From limit = 9223372036854775808.0;
    if constexpr (sizeof(To) == 8 && !is_signed<To>) {
      if (x >= limit && x < 2 * limit) return static_cast<To>(x);
    }
    return static_cast<To>(x > -limit && x < limit ? static_cast<long long>(x) : -9223372036854775807LL - 1);
  }
}

/// Laid out as `std::complex`, but with NumPy's arithmetic, which does not recover infinities from NaN.
template <class T>
struct Complex {
  T re;
  T im;
};

template <class T>
constexpr bool is_nan(Complex<T> z) {
  return is_nan(z.re) || is_nan(z.im);
}

template <class T>
bool is_inf(Complex<T> z) {
  return is_inf(z.re) || is_inf(z.im);
}

template <class T>
constexpr Complex<T> add(Complex<T> a, Complex<T> b) {
  return {a.re + b.re, a.im + b.im};
}

template <class T>
constexpr Complex<T> subtract(Complex<T> a, Complex<T> b) {
  return {a.re - b.re, a.im - b.im};
}

template <class T>
constexpr Complex<T> multiply(Complex<T> a, Complex<T> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

template <class T>
constexpr Complex<T> negative(Complex<T> z) {
  return {-z.re, -z.im};
}

/// Smith's method: dividing through by the divisor's larger part avoids most overflow.
template <class T>
Complex<T> divide(Complex<T> a, Complex<T> b) {
  if (fabs(b.re) >= fabs(b.im)) {
    if (b.re == 0) return {a.re / fabs(b.re), a.im / fabs(b.re)};
    const T ratio = b.im / b.re;
    const T scale = 1 / (b.re + b.im * ratio);
    return {(a.re + a.im * ratio) * scale, (a.im - a.re * ratio) * scale};
  }
  const T ratio = b.re / b.im;
  const T scale = 1 / (b.im + b.re * ratio);
  return {(a.re * ratio + a.im) * scale, (a.im * ratio - a.re) * scale};
}

template <class T>
T abs(Complex<T> z) {
  return hypot(z.re, z.im);
}

/// `z / abs(z)`, and 0 at zero.
template <class T>
Complex<T> sign(Complex<T> z) {
  if (is_inf(z.re) && is_inf(z.im)) return {z.re - z.re, z.im - z.im};
  if (is_inf(z.re)) return {rules::sign(z.re), 0};
  if (is_inf(z.im)) return {0, rules::sign(z.im)};
  const T length = rules::abs(z);
  if (length == 0) return {0, 0};
  return {z.re / length, z.im / length};
}

template <class T>
constexpr bool equal(Complex<T> a, Complex<T> b) {
  return a.re == b.re && a.im == b.im;
}

/// By real part, and then by imaginary part. False if any part is NaN.
template <class T>
constexpr bool less(Complex<T> a, Complex<T> b) {
  return a.re == b.re ? a.im < b.im : a.re < b.re && !is_nan(a.im) && !is_nan(b.im);
}

template <class T>
constexpr bool less_equal(Complex<T> a, Complex<T> b) {
  return rules::less(a, b) || rules::equal(a, b);
}

template <class T>
constexpr Complex<T> maximum(Complex<T> a, Complex<T> b) {
  return is_nan(a) || rules::less_equal(b, a) ? a : b;
}

template <class T>
constexpr Complex<T> minimum(Complex<T> a, Complex<T> b) {
  return is_nan(a) || rules::less_equal(a, b) ? a : b;
}

/// A zero base or exponent, and small whole exponents, are exact. `general(base, exponent)` computes the rest.
template <class T, class General>
Complex<T> complex_pow(Complex<T> base, Complex<T> exponent, General general) {
  constexpr Complex<T> one = {1, 0};
  if (exponent.re == 0 && exponent.im == 0) return one;
  if (base.re == 0 && base.im == 0) {
    const T part = exponent.re > 0 ? static_cast<T>(0) : base.re / base.im;
    return {part, part};
  }
  if (exponent.im != 0 || !(fabs(exponent.re) < 100) || floor(exponent.re) != exponent.re) {
    return general(base, exponent);
  }
  // Starting from one would turn an infinite part into NaN.
  if (exponent.re == 1) return base;
  if (exponent.re == 2) return rules::multiply(base, base);
  if (exponent.re == 3) return rules::multiply(base, rules::multiply(base, base));
  Complex<T> result = one;
  for (auto rest = static_cast<unsigned>(fabs(exponent.re)); rest != 0; rest >>= 1U) {
    if ((rest & 1U) != 0) result = rules::multiply(result, base);
    base = rules::multiply(base, base);
  }
  return exponent.re < 0 ? rules::divide(one, result) : result;
}

}  // namespace strida::rules

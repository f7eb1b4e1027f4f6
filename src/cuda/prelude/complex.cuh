// The primitives for complex numbers, with C99's special values and branch cuts.
//
// Each function is written once, in double precision. complex64 goes through it and is rounded at the end.
#pragma once

#include "cuda/prelude/real.cuh"

namespace complex_math {

using rules::is_finite;
using rules::is_inf;
using rules::is_nan;

constexpr double ln2 = 0.693147180559945309417;
constexpr double half_pi = 1.57079632679489661923;
// The largest whole number whose exponential is finite, and that exponential.
constexpr double exp_limit = 709;
constexpr double exp_of_limit = 8.21840746155497218924e307;

inline c128 swapped(c128 z) { return {z.im, z.re}; }
inline c128 scaled(c128 z, double factor) { return {z.re * factor, z.im * factor}; }

inline c128 unit_at(double angle) {
  c128 result;
  sincos(angle, &result.im, &result.re);
  return result;
}

/// `z * exp(x)`, which may be finite although `exp(x)` is not.
inline c128 times_exp(c128 z, double x) {
  for (int step = 0; step < 2 && x > exp_limit; ++step) {
    z = scaled(z, exp_of_limit);
    x -= exp_limit;
  }
  return scaled(z, ::exp(x));
}

/// A number held as the sum of two doubles, the second of them the rounding error of the first.
struct Wide {
  double high;
  double low;
};

inline Wide exact_sum(double a, double b) {
  const double sum = a + b;
  const double b_part = sum - a;
  return {sum, (a - (sum - b_part)) + (b - b_part)};
}

inline Wide operator+(Wide a, Wide b) {
  const Wide high = exact_sum(a.high, b.high);
  const Wide low = exact_sum(a.low, b.low);
  const Wide sum = exact_sum(high.high, high.low + low.high);
  return exact_sum(sum.high, sum.low + low.low);
}

inline Wide operator*(Wide a, double b) {
  const double product = a.high * b;
  return {product, fma(a.high, b, -product) + a.low * b};
}

inline double operator/(Wide a, Wide b) {
  const double quotient = a.high / b.high;
  const double rest = fma(-quotient, b.high, a.high) + a.low - quotient * b.low;
  return copysign(quotient + rest / b.high, quotient);
}

/// `|z|^2 + offset`, accurate even when the terms cancel.
inline double squared_length_plus(c128 z, double offset) {
  return (Wide{z.re, 0} * z.re + Wide{offset, 0} + Wide{z.im, 0} * z.im).high;
}

inline double log_length(c128 z) {
  const double larger = rules::maximum(fabs(z.re), fabs(z.im));
  if (larger > 0.35 && larger < 4) return 0.5 * ::log1p(squared_length_plus(z, -1));
  // Scaling keeps the length from overflowing, or from losing bits as a subnormal.
  const double scale = larger > 0x1p1000 ? 0.5 : larger < 0x1p-1000 ? 0x1p54 : 1;
  const double log_scale = larger > 0x1p1000 ? -ln2 : larger < 0x1p-1000 ? 54 * ln2 : 0;
  return ::log(rules::abs(scaled(z, scale))) - log_scale;
}

inline c128 sqrt(c128 z) {
  if (is_inf(z.im)) return {fabs(z.im), z.im};
  if (z.re == 0 && z.im == 0) return {0, z.im};
  const double larger = fmax(fabs(z.re), fabs(z.im));
  const double scale = larger > 0x1p1000 ? 0x1p-2 : larger < 0x1p-1000 ? 0x1p108 : 1;
  const double unscale = larger > 0x1p1000 ? 2 : larger < 0x1p-1000 ? 0x1p-54 : 1;
  const c128 safe = scaled(z, scale);
  const double major = ::sqrt(0.5 * (fabs(safe.re) + rules::abs(safe))) * unscale;
  const double minor = fabs(z.im) / (2 * major);
  return z.re < 0 ? c128{minor, copysign(major, z.im)} : c128{major, copysign(minor, z.im)};
}

inline c128 exp(c128 z) {
  if (z.im == 0) return {::exp(z.re), z.im};
  // NOLINTNEXTLINE(misc-redundant-expression): the difference is NaN
  if (is_inf(z.re) && !is_finite(z.im)) return z.re > 0 ? c128{z.re, z.im - z.im} : c128{0, copysign(0.0, z.im)};
  return times_exp(unit_at(z.im), z.re);
}

inline c128 exp2(c128 z) {
  if (z.im == 0) return {::exp2(z.re), z.im};
  const c128 high = scaled(z, ln2);
  const c128 result = exp(high);
  if (is_nan(result) || is_inf(result) || !(fabs(z.re) + fabs(z.im) < 1e7)) return result;
  // The exponential magnifies the rounding of `z * ln2`. For so small an error `e`, exp(e) is 1 + e.
  constexpr double ln2_rest = 2.319046813846299558e-17;
  const c128 low = {fma(z.re, ln2, -high.re) + z.re * ln2_rest, fma(z.im, ln2, -high.im) + z.im * ln2_rest};
  return rules::add(result, rules::multiply(result, low));
}

inline c128 expm1(c128 z) {
  if (z.im == 0) return {z.re == 0 ? 0 : ::expm1(z.re), z.im};
  if (!(fabs(z.re) < 1) || !is_finite(z.im)) return rules::subtract(exp(z), c128{1, 0});
  const c128 unit = unit_at(z.im);
  const double half_sine = ::sin(0.5 * z.im);
  return {fma(::expm1(z.re), unit.re, -2 * half_sine * half_sine), ::exp(z.re) * unit.im};
}

inline c128 log(c128 z) { return {log_length(z), atan2(z.im, z.re)}; }
inline c128 log2(c128 z) { return scaled(log(z), 1.44269504088896340736); }
inline c128 log10(c128 z) { return scaled(log(z), 0.434294481903251827651); }

inline c128 log1p(c128 z) {
  if (!(fabs(z.re) < 0.5 && fabs(z.im) < 2)) return log({1 + z.re, z.im});
  return {0.5 * ::log1p(squared_length_plus(z, 2 * z.re)), atan2(z.im, 1 + z.re)};
}

/// `(cosh(x) * factors.re, sinh(x) * factors.im)`, with no early overflow.
inline c128 times_cosh_sinh(c128 factors, double x) {
  if (!(fabs(x) > exp_limit)) return {::cosh(x) * factors.re, ::sinh(x) * factors.im};
  const c128 signed_factors = {factors.re, x < 0 ? -factors.im : factors.im};
  return times_exp(scaled(signed_factors, 0.5 * exp_of_limit), fabs(x) - exp_limit);
}

inline c128 sinh(c128 z) {
  if (z.im == 0) return {::sinh(z.re), z.im};
  // NOLINTNEXTLINE(misc-redundant-expression): the difference is NaN
  if (!is_finite(z.im) && (z.re == 0 || is_inf(z.re))) return {z.re, z.im - z.im};
  return swapped(times_cosh_sinh(swapped(unit_at(z.im)), z.re));
}

inline c128 cosh(c128 z) {
  if (z.im == 0) return {::cosh(z.re), copysign(0.0, z.re) * z.im};
  // NOLINTNEXTLINE(misc-redundant-expression): the difference is NaN
  if (!is_finite(z.im) && z.re == 0) return {z.im - z.im, 0};
  // NOLINTNEXTLINE(misc-redundant-expression): the difference is NaN
  if (!is_finite(z.im) && is_inf(z.re)) return {fabs(z.re), z.im - z.im};
  return times_cosh_sinh(unit_at(z.im), z.re);
}

inline c128 c99_tanh(c128 z) {
  if (z.im == 0) return {::tanh(z.re), z.im};
  // NOLINTNEXTLINE(misc-redundant-expression): the difference is NaN
  if (!is_finite(z.im) && z.re == 0) return {z.re, z.im - z.im};
  if (!is_finite(z.im) && is_inf(z.re)) return {copysign(1.0, z.re), copysign(0.0, z.im)};
  const c128 unit = unit_at(z.im);
  if (fabs(z.re) > 22 && is_finite(z.im)) {
    return {copysign(1.0, z.re), 4 * unit.im * unit.re * ::exp(-2 * fabs(z.re))};
  }
  // With m = expm1(2x), tanh is (m (m + 2) + 4i (m + 1) sin cos) / (m^2 + 4 (m + 1) cos^2). Rounding each step of
  // that would add up to more than 4 ULP.
  const double m = ::expm1(2 * fabs(z.re));
  const Wide shared = exact_sum(m, 1) * (4 * unit.re);
  const Wide denominator = Wide{m, 0} * m + shared * unit.re;
  return {copysign(exact_sum(m, 2) * m / denominator, z.re), shared * unit.im / denominator};
}

/// At an infinite real part, the Array API standard gives the zero the sign of the imaginary part.
inline c128 tanh(c128 z) { return is_inf(z.re) ? c128{copysign(1.0, z.re), copysign(0.0, z.im)} : c99_tanh(z); }

inline c128 sin(c128 z) { return swapped(sinh(swapped(z))); }
inline c128 cos(c128 z) { return cosh({-z.im, z.re}); }
inline c128 tan(c128 z) { return swapped(c99_tanh(swapped(z))); }

/// What the inverse sine and cosine share. The inverse cosine's imaginary part is minus the inverse sine's.
struct InverseParts {
  double asin_re;
  double acos_re;
  double asin_im;
};

/// Kahan's formulas, through the roots of `1 - z` and `1 + z`, in which nothing cancels.
inline InverseParts inverse_parts(c128 z) {
  if (z.re == 0 && is_nan(z.im)) return {z.re, half_pi, z.im};
  if (fabs(z.re) > 1e9 || fabs(z.im) > 1e9) {
    return {atan2(z.re, fabs(z.im)), atan2(fabs(z.im), z.re), copysign(log_length(z) + ln2, z.im)};
  }
  const c128 below = sqrt({1 - z.re, -z.im});
  const c128 above = sqrt({1 + z.re, z.im});
  return {atan2(z.re, fma(below.re, above.re, -below.im * above.im)), 2 * atan2(below.re, above.re),
          ::asinh(fma(below.re, above.im, -below.im * above.re))};
}

inline c128 asin(c128 z) {
  const InverseParts parts = inverse_parts(z);
  return {parts.asin_re, parts.asin_im};
}

inline c128 acos(c128 z) {
  const InverseParts parts = inverse_parts(z);
  return {parts.acos_re, -parts.asin_im};
}

inline c128 asinh(c128 z) { return swapped(asin(swapped(z))); }

inline c128 acosh(c128 z) {
  const c128 angle = acos(z);
  return {fabs(angle.im), is_nan(z.im) ? angle.re : copysign(angle.re, z.im)};
}

inline c128 atanh(c128 z) {
  const double x = fabs(z.re);
  const double y = fabs(z.im);
  if (x == 0 && is_nan(y)) return z;
  if (is_inf(z)) return {copysign(0.0, z.re), is_nan(y) ? y : copysign(half_pi, z.im)};
  if (is_nan(z)) return {x + y, x + y};
  if (x > 1e150 || y > 1e150) {
    const double half_length = rules::abs(scaled(z, 0.5));
    return {0.25 * (z.re / half_length) / half_length, copysign(half_pi, z.im)};
  }
  const double gap = 1 - x;
  const double re = gap == 0 && y < 1e-150 ? 0.5 * (ln2 - ::log(y)) : 0.25 * ::log1p(4 * x / fma(gap, gap, y * y));
  // Subtracting from zero, unlike negating, gives +0 at the branch points.
  return {copysign(re, z.re), 0.5 * atan2(2 * z.im, 0 - squared_length_plus(z, -1))};
}

inline c128 atan(c128 z) { return swapped(atanh(swapped(z))); }

}  // namespace complex_math

#define STRIDA_COMPLEX(name)                                          \
  template <class T>                                                  \
  Complex<T> op_##name(Complex<T> z) {                                \
    return convert<Complex<T>>(complex_math::name(convert<c128>(z))); \
  }

STRIDA_COMPLEX(sqrt)
STRIDA_COMPLEX(exp)
STRIDA_COMPLEX(exp2)
STRIDA_COMPLEX(expm1)
STRIDA_COMPLEX(log)
STRIDA_COMPLEX(log2)
STRIDA_COMPLEX(log10)
STRIDA_COMPLEX(log1p)
STRIDA_COMPLEX(sin)
STRIDA_COMPLEX(cos)
STRIDA_COMPLEX(tan)
STRIDA_COMPLEX(asin)
STRIDA_COMPLEX(acos)
STRIDA_COMPLEX(atan)
STRIDA_COMPLEX(sinh)
STRIDA_COMPLEX(cosh)
STRIDA_COMPLEX(tanh)
STRIDA_COMPLEX(asinh)
STRIDA_COMPLEX(acosh)
STRIDA_COMPLEX(atanh)

template <class T>
Complex<T> op_pow(Complex<T> a, Complex<T> b) {
  return rules::complex_pow(a, b, [](Complex<T> base, Complex<T> exponent) {
    const c128 logarithm = complex_math::log(convert<c128>(base));
    return convert<Complex<T>>(complex_math::exp(rules::multiply(convert<c128>(exponent), logarithm)));
  });
}

template <class T>
T op_abs(Complex<T> z) {
  return rules::abs(z);
}

template <class T>
T op_real(Complex<T> z) {
  return z.re;
}

template <class T>
T op_imag(Complex<T> z) {
  return z.im;
}

template <class T>
Complex<T> op_conj(Complex<T> z) {
  return {z.re, -z.im};
}

template <class T>
Complex<T> op_divide(Complex<T> a, Complex<T> b) {
  return rules::divide(a, b);
}

template <class T>
bool op_equal(Complex<T> a, Complex<T> b) {
  return rules::equal(a, b);
}

template <class T>
bool op_not_equal(Complex<T> a, Complex<T> b) {
  return !rules::equal(a, b);
}

template <class T>
bool op_less(Complex<T> a, Complex<T> b) {
  return rules::less(a, b);
}

template <class T>
bool op_less_equal(Complex<T> a, Complex<T> b) {
  return rules::less_equal(a, b);
}

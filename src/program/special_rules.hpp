// The gamma function's relatives and the Bessel function I0, on one element in double precision, with SciPy's values
// at the edges of their domains. docs/internals/special.md has the methods.
//
// Both devices use these bodies. The text is also compiled by NVRTC, as C++17 and with no headers at all.
#pragma once

#include "program/scalar_rules.hpp"

namespace strida::rules::special {

#ifndef __CUDACC_RTC__
using std::erfc, std::exp, std::expm1, std::fma, std::log, std::log1p, std::pow, std::rint, std::sqrt, std::tan,
    std::tgamma;

/// `std::lgamma` writes a global variable, and so is not for threads.
inline double lgamma(double x) {
  int sign = 0;
  return ::lgamma_r(x, &sign);
}
#endif

inline constexpr double pi = 3.14159265358979323846;
/// A term that is this small beside its sum changes nothing.
inline constexpr double negligible = 0x1p-55;
/// Stirling's series is accurate to the last bit from here on.
inline constexpr double stirling_limit = 10;

inline double quiet_nan() { return sqrt(-1.0); }
inline double infinity() { return -log(0.0); }

struct Secant {
  double value;  // P(u)
  double slope;  // (P(u) - P(v)) / (u - v), found with no cancellation
};

/// Horner's rule at two points. The coefficients start with the highest degree.
template <class... Coefficients>
Secant secant(double u, double v, Coefficients... coefficients) {
  Secant result = {0, 0};
  ((result = {result.value * u + coefficients, result.slope * v + result.value}), ...);
  return result;
}

template <class... Coefficients>
double polynomial(double x, Coefficients... coefficients) {
  return secant(x, x, coefficients...).value;
}

/// For `u = 1 / x`, log(gamma(x)) exceeds Stirling's formula by `u P(u^2)`.
inline Secant stirling_series(double u, double v) {
  return secant(u * u, v * v, -3617.0 / 122400, 1.0 / 156, -691.0 / 360360, 1.0 / 1188, -1.0 / 1680, 1.0 / 1260,
                -1.0 / 360, 1.0 / 12);
}

inline double stirling_error(double x) { return stirling_series(1 / x, 1 / x).value / x; }

/// For `u = 1 / x`, digamma(x) is `log(x) - u / 2 - P(u^2)`.
inline Secant digamma_series(double u, double v) {
  return secant(u * u, v * v, -3617.0 / 8160, 1.0 / 12, -691.0 / 32760, 1.0 / 132, -1.0 / 240, 1.0 / 252, -1.0 / 120,
                1.0 / 12, 0.0);
}

inline double positive_digamma(double x) {
  if (x >= stirling_limit) return log(x) - 0.5 / x - digamma_series(1 / x, 1 / x).value;
  // This is digamma(x) - digamma(root), arranged so that every term has the distance from the root as a factor.
  constexpr double root = 1.4616321449683622;
  const double distance = (x - root) - 9.549995429965697e-17;
  const double u = 1 / (x + stirling_limit);
  constexpr double v = 1 / (root + stirling_limit);
  // The sum of the recurrence's terms is kept as a fraction, to spare a division for each.
  double numerator = u * v * (0.5 + (u + v) * digamma_series(u, v).slope);
  double denominator = 1;
  for (int k = static_cast<int>(stirling_limit) - 1; k > 0; --k) {
    const double factor = (x + k) * (root + k);
    numerator = numerator * factor + denominator;
    denominator *= factor;
  }
  return log1p(distance * v) + distance * (numerator / denominator) + distance / root / x;
}

inline double digamma(double x) {
  if (x == 0) return -1 / x;
  const double fraction = x - rint(x);
  if (x < 0 && fraction == 0) return quiet_nan();
  return positive_digamma(x > 0 ? x : 1 - x) - (x > 0 ? 0 : pi / tan(pi * fraction));
}

/// `log(gamma(1 + x))` for `x` from 0 to 1. The second term makes up for the rounding of `1 + x`.
inline double log_factorial(double x) { return lgamma(1 + x) - 0.57721566490153286 * (x - ((1 + x) - 1)); }

/// `log(scale^b * gamma(a + b) / gamma(a))`, whose error shrinks with `b`. Both `a` and `a + b` are positive.
inline double log_rising(double a, double b, double scale) {
  double growth = 0;  // The product of the factors `1 + b / a` that the steps take out, less one.
  while (a < stirling_limit || a + b < stirling_limit) {
    growth += b / a * (1 + growth);
    a += 1;
  }
  const double u = 1 / a;
  const double v = 1 / (a + b);
  const Secant series = stirling_series(u, v);
  const double error_change = -b * u * v * (series.value + v * (u + v) * series.slope);
  return ((a - 0.5) * log1p(b / a) - b) + error_change + b * log((a + b) * scale) - log1p(growth);
}

inline double betaln(double first, double second) {
  double a = minimum(first, second);
  double b = maximum(first, second);
  if (a <= 0 && a == floor(a) && b == floor(b) && b > 0 && a + b < 1 && !is_inf(a)) {
    // The poles of gamma(a) and gamma(a + b) cancel.
    const double mirrored = 1 - a - b;
    a = minimum(mirrored, b);
    b = maximum(mirrored, b);
  }
  if ((first <= 0 && a <= 0 && first == floor(first)) || (second <= 0 && a <= 0 && second == floor(second))) {
    return infinity();
  }
  if (is_inf(b)) return is_inf(a) ? quiet_nan() : -a * b;
  if (a >= stirling_limit) {
    const double errors = stirling_error(a) + stirling_error(b) - stirling_error(a + b);
    return errors + 0.5 * log(2 * pi * (1 / a + 1 / b)) - a * log1p(b / a) - b * log1p(a / b);
  }
  const bool cancels = b >= stirling_limit && a + b >= stirling_limit;
  return lgamma(a) - (cancels ? log_rising(b, a, 1) : lgamma(a + b) - lgamma(b));
}

inline double bessel_i0(double x) {
  // The result has overflowed long before 1000, and an infinite `x` would give infinity times zero.
  x = fabs(x) > 1000 ? 1000 : fabs(x);
  double term = 1;
  double sum = 1;
  if (!(x > 20)) {
    for (int k = 1; term > negligible * sum; ++k) sum += term *= x * x / (4 * k * k);
    return sum;
  }
  for (int k = 1; term > negligible; ++k) sum += term *= (2 * k - 1) * (2 * k - 1) / (8 * k * x);
  // The exponential alone overflows before the result does.
  const double root = exp(x / 2);
  return root * (sum / (sqrt(2 * pi) * sqrt(x))) * root;
}

// The incomplete gamma and beta functions

/// The probabilities below and above a point. The smaller is computed, and the larger found from it.
struct Tails {
  double lower;
  double upper;
};

inline Tails from_lower(double lower) { return {minimum(lower, 1.0), maximum(1 - lower, 0.0)}; }
inline Tails mirrored(Tails tails) { return {tails.upper, tails.lower}; }

/// `a^a exp(-a) / gamma(a + 1)`, which falls slowly from 1.
inline double poisson_peak(double a) {
  if (a >= stirling_limit) return exp(-stirling_error(a)) / (sqrt(2 * pi) * sqrt(a));
  return a < negligible / 64 ? 1 : pow(a, a) * exp(-a) / (a * tgamma(a));
}

inline bool is_near(double a, double gap) { return gap > -0.5 * a && gap < a; }

/// `gap - a log(1 + gap / a)` where `is_near` holds, by a series in which the two have cancelled already.
inline double deviance(double a, double gap) {
  const double s = gap / a / (2 + gap / a);
  const double odd_terms =
      polynomial(s * s, 1.0 / 35, 1.0 / 33, 1.0 / 31, 1.0 / 29, 1.0 / 27, 1.0 / 25, 1.0 / 23, 1.0 / 21, 1.0 / 19,
                 1.0 / 17, 1.0 / 15, 1.0 / 13, 1.0 / 11, 1.0 / 9, 1.0 / 7, 1.0 / 5, 1.0 / 3);
  return s * (gap - 2 * s * s * odd_terms * a);
}

/// `ratio^a exp(-gap)`, which is at most 1. `ratio` is `1 + gap / a`, but each has digits that the other lacks.
inline double decay(double a, double gap, double ratio) {
  if (is_near(a, gap)) return exp(-deviance(a, gap));
  ratio = minimum(ratio, 1e308);
  if (fabs(gap) > 700) return exp(a * log(ratio) - gap);
  const double root = pow(ratio, a / 2);
  return root * exp(-gap) * root;
}

/// Series and fractions take about `sqrt(size)` steps near the mean. The uniform expansion serves there instead.
inline bool is_nearly_normal(double size, double total_deviance) { return size >= 50 && total_deviance <= size / 8; }

/// Temme's uniform expansion, for the beta distribution with mean `p` and `size = a b / (a + b)`. The gamma
/// distribution is its limit, with `p = 0` and `size = a`. The sign of `side` is that of the point less the mean.
inline Tails uniform_expansion(double size, double p, double total_deviance, double side) {
  // In the variable z, with deviance `size z^2 / 2`, the density is normal but for a factor `z / w`, where
  // `w w' = z (1 + q w) (1 - p w)`. These are the Taylor coefficients of `w / z`, its square and its inverse.
  constexpr int terms = 22;
  double w[terms];
  double square[terms];
  double inverse[terms];
  w[0] = square[0] = inverse[0] = 1;
  for (int k = 1; k < terms; ++k) {
    square[k] = 2 * ((1 - 2 * p) * w[k - 1] - (k < 2 ? 0 : p * (1 - p) * square[k - 2])) / (k + 2);
    double inner_square = 0;
    double inner_inverse = 0;
    for (int i = 1; i < k; ++i) {
      inner_square += w[i] * w[k - i];
      inner_inverse += w[i] * inverse[k - i];
    }
    w[k] = (square[k] - inner_square) / 2;
    inverse[k] = -w[k] - inner_inverse;
  }
  // Integrating by parts gives a series whose coefficients follow from those above, highest first.
  const double z = copysign(sqrt(2 * total_deviance / size), side);
  double series = 0;
  double next = 0;
  double after_next = 0;
  for (int k = terms - 2; k >= 0; --k) {
    const double coefficient = inverse[k + 1] + (k + 2) * after_next / size;
    series = series * z + coefficient;
    after_next = next;
    next = coefficient;
  }
  const double normal_tail = erfc(sqrt(total_deviance)) / 2;
  const double correction = exp(-total_deviance) * series / ((1 + after_next / size) * sqrt(2 * pi) * sqrt(size));
  return side < 0 ? from_lower(normal_tail - correction) : mirrored(from_lower(normal_tail + correction));
}

struct FractionStep {
  double numerator;
  double denominator;
};

/// `1 / (first + a1 / (b1 + a2 / (b2 + ...)))`, from the differences of the divisor's convergents (Steed's method).
template <class Step>
double continued_fraction(double first, Step step_at) {
  constexpr int most_steps = 1000;
  FractionStep step = step_at(1);
  double ratio = 1 / step.denominator;
  double change = step.numerator * ratio;
  double rest = change;
  for (int k = 2; k < most_steps && fabs(change) > negligible / 8 * fabs(first + rest); ++k) {
    step = step_at(k);
    const double carried = step.numerator * ratio;
    ratio = 1 / (step.denominator + carried);
    rest += change *= -carried * ratio;
  }
  return 1 / (first + rest);
}

/// For `a` below 1 the lower tail, `exp(log_factor) (1 + a (t1 / (a + 1) + t2 / (a + 2) + ...))`, is nearly all, so the
/// upper is found with the 1 cancelled. `ratio_at(k)` is the ratio of `tk` to the one before, and `t0` is 1.
template <class Ratio>
Tails small_shape_tails(double a, double log_factor, Ratio ratio_at) {
  double term = 1;
  double sum = 0;
  for (int k = 1; fabs(term) > negligible * fabs(sum); ++k) {
    term *= ratio_at(k);
    sum += term / (a + k);
  }
  const double factor = exp(log_factor);
  return {minimum(factor * (1 + a * sum), 1.0), minimum(0 - expm1(log_factor) - factor * a * sum, 1.0)};
}

inline Tails gamma_tails(double a, double x) {
  if (!(a >= 0 && x >= 0) || (a == x && (a == 0 || is_inf(a)))) return from_lower(quiet_nan());
  if (a == 0 || is_inf(x)) return from_lower(1);
  if (x == 0 || is_inf(a)) return from_lower(0);
  const double gap = x - a;
  if (is_near(a, gap) && is_nearly_normal(a, deviance(a, gap))) return uniform_expansion(a, 0, deviance(a, gap), gap);
  if (a < 1 && x < 1 && a * log(x) > -1) {
    return small_shape_tails(a, a * log(x) - log_factorial(a), [x](int k) { return -x / k; });
  }
  const double density = poisson_peak(a) * decay(a, gap, x / a);
  if (density == 0) return from_lower(gap < 0 ? 0 : 1);
  if (x < 1 || gap < 0) {
    double term = 1;
    double sum = 0;
    for (int k = 1; term > negligible; ++k) sum += term *= x / (a + k);
    return from_lower(density * (1 + sum));
  }
  const auto step_at = [a, gap](int k) { return FractionStep{k * (a - k), gap + (2 * k + 1)}; };
  return mirrored(from_lower(density * (a * continued_fraction(gap + 1, step_at))));
}

/// The lower tail, by DiDonato and Morris's fraction. `y` is `1 - x`, and `gap`, `(a + b) x - a`, is below `1 - 2 x`.
inline double beta_fraction(double a, double b, double x, double y, double gap) {
  const double total = a + b;
  const auto over_mean = [total](double point, double shape) {
    return total < 1 ? point * (total / shape) : point * total / shape;
  };
  const double falloff = decay(a, gap, over_mean(x, a)) * decay(b, -gap, over_mean(y, b));
  if (falloff == 0) return 0;
  // The fraction's first step is divided through by `a`, which may be tiny.
  const double fraction = continued_fraction((1 - gap) / (a + 1), [=](int k) {
    const double below = a + (2 * k - 1);
    const double shared = (b - k) * x / below * k;
    return FractionStep{(k == 1 ? 1 : a + (k - 1)) * ((total + (k - 1)) * x / below) * shared,
                        k + shared + (a + k) / (below + 2) * (1 - gap + k * (1 + y))};
  });
  return b / total * fraction * (poisson_peak(a) / poisson_peak(total) * poisson_peak(b)) * falloff;
}

inline double betainc(double a, double b, double x) {
  if (!(a >= 0 && b >= 0 && x >= 0 && x <= 1) || (a == b && (a == 0 || is_inf(a)))) return quiet_nan();
  if (x == 0 || x == 1) return fabs(x);
  if (a == 0 || is_inf(b)) return 1;
  if (b == 0 || is_inf(a)) return 0;
  if (is_inf(a + b)) {
    // The distribution is a step, and stays one.
    a /= 2;
    b /= 2;
  }
  const double y = 1 - x;
  const double total = a + b;
  const double gap = fma(total, x, -a) + (minimum(a, b) - (total - maximum(a, b))) * x;
  if (is_near(a, gap) && is_near(b, -gap)) {
    const double size = a * (b / total);
    const double total_deviance = deviance(a, gap) + deviance(b, -gap);
    if (is_nearly_normal(size, total_deviance)) return uniform_expansion(size, a / total, total_deviance, gap).lower;
  }
  // The fraction converges quickly on one side of the mean, and the other side is its mirror image.
  const bool mirrors = gap > y - x;
  if (mirrors && b < 1) {
    const double log_factor = log_rising(a, b, y) - log_factorial(b);
    return small_shape_tails(b, log_factor, [a, y](int k) { return (k - a) * y / k; }).upper;
  }
  const Tails tails = from_lower(
      beta_fraction(mirrors ? b : a, mirrors ? a : b, mirrors ? y : x, mirrors ? x : y, mirrors ? -gap : gap));
  return mirrors ? tails.upper : tails.lower;
}

}  // namespace strida::rules::special

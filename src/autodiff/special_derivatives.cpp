// All compute in float64. Where `where` picks between two formulas, each gets an argument at which it is finite, so
// that the next derivative meets no NaN.
#include "autodiff/special_derivatives.hpp"

#include <numbers>

#include "strida/creation.hpp"
#include "strida/operators.hpp"
#include "strida/special.hpp"

namespace strida::autodiff {

Array trigamma(const Array& x) {
  const Array wide = x.astype(float64);
  const Array reflects = wide < 0;
  const Array positive = where(reflects, 1 - wide, wide);
  // Steps up to where the asymptotic series, whose coefficients are Bernoulli numbers, is exact to rounding.
  constexpr int steps = 12;
  const Array inverse = 1 / (positive + steps);
  const Array inverse_square = square(inverse);
  Array series = zeros_like(wide);
  for (const double bernoulli : {7.0 / 6, -691.0 / 2730, 5.0 / 66, -1.0 / 30, 1.0 / 42, -1.0 / 30, 1.0 / 6}) {
    series = (series + bernoulli) * inverse_square;
  }
  Array total = inverse * (1 + inverse / 2 + series);
  for (int step = steps - 1; step >= 0; --step) total = total + 1 / square(positive + step);
  const Array sine = sin(std::numbers::pi * where(reflects, wide - round(wide), 0.5));
  return where(reflects, square(std::numbers::pi / sine) - total, total).astype(x.dtype());
}

Array bessel_i1(const Array& x) {
  // I1 / I0 is a continued fraction that settles within about 2 * sqrt(19 * |x|) terms, and I0 overflows past 713.
  constexpr int terms = 180;
  const Array wide = x.astype(float64);
  const Array bounded = clip(wide, -720, 720);
  Array ratio = zeros_like(wide);
  for (int order = terms; order > 0; --order) ratio = bounded / (2 * order + bounded * ratio);
  return (ratio * i0(wide)).astype(x.dtype());
}

Array erfcx_slope(const Array& x, const Array& y) {
  // 2 x y - 2 / sqrt(pi) cancels for large x, where Laplace's continued fraction gives the difference itself.
  constexpr int terms = 24;
  const Array wide = x.astype(float64);
  const Array is_large = wide > 6;
  const Array large = where(is_large, wide, 6);
  Array tail = zeros_like(wide);
  for (int term = terms; term > 0; --term) tail = (term / 2.0) / (large + tail);
  const Array modest = where(is_large, 6, wide);
  const Array direct = 2 * modest * special::erfcx(modest) - 2 * std::numbers::inv_sqrtpi;
  return where(is_large, -2 * tail * y, direct).astype(x.dtype());
}

Array gamma_density(const Array& a, const Array& x) {
  const Array shape = a.astype(float64);
  const Array at = where(isinf(x), 1, x.astype(float64));
  return where(isinf(x), 0, exp(special::xlogy(shape - 1, at) - at - special::gammaln(shape))).astype(x.dtype());
}

Array beta_density(const Array& a, const Array& b, const Array& x) {
  const Array first = a.astype(float64);
  const Array second = b.astype(float64);
  const Array at = x.astype(float64);
  return exp(special::xlogy(first - 1, at) + special::xlog1py(second - 1, -at) - special::betaln(first, second))
      .astype(x.dtype());
}

}  // namespace strida::autodiff

// The C++ spelling of the special functions, summaries and the rest. Their accuracy is tested from Python.
#include <cmath>
#include <numbers>

#include "support.hpp"

namespace strida::test {
namespace {

STRIDA_DEVICE_SUITE(Special);

constexpr double tolerance = 1e-14;

TEST_P(Special, FunctionsOfOneElement) {
  const Array x = asarray({0.25, 0.5});
  EXPECT_SAME(special::erfinv(special::erf(x)), x, tolerance);
  EXPECT_SAME(special::ndtr(special::ndtri(x)), x, tolerance);
  EXPECT_SAME(special::gammainc(1, x), -expm1(-x), tolerance);
  EXPECT_SAME(special::betainc(2, 1, x), x * x, tolerance);
  EXPECT_SAME(special::digamma(x + 1) - special::digamma(x), 1 / x, tolerance);
  EXPECT_EQ(special::gammaln(x.astype(float16)).dtype(), float32);
  EXPECT_FAILS(TypeError, "erf: not defined for complex128", special::erf(Complex(1, 1)));
  for (const Ufunc& function : special::ufuncs()) EXPECT_TRUE(function.doc().ends_with('.')) << function.name();
}

TEST_P(Special, SumsOfExponentials) {
  const Array x = asarray({{1000.0, 1000.0}});
  EXPECT_SAME(special::logsumexp(x, {.axis = 1}), asarray({1000 + std::numbers::ln2}), tolerance);
  const auto [logarithm, sign] = special::logsumexp_with_sign(x, {.b = asarray({1, -2})});
  EXPECT_HOLDS(logarithm, 1000, float64);
  EXPECT_HOLDS(sign, -1, float64);
  EXPECT_SAME(logaddexp2(x, 1000), x + 1);
}

TEST_P(Special, PartsOfNumbers) {
  const Array x = asarray({-2.75, 12.0});
  const auto [mantissa, exponent] = frexp(x);
  EXPECT_SAME(exponent, {2, 4}, int32);
  EXPECT_SAME(ldexp(mantissa, exponent), x);
  EXPECT_SAME(modf(x).fraction, {-0.75, 0}, float64);
  EXPECT_SAME(divmod(x, 5).remainder, {2.25, 2}, float64);
  EXPECT_SAME(round(x, {.decimals = -1}), {0, 10}, float64);
  EXPECT_SAME(nextafter(x, 0) - x, {0x1p-51, -0x1p-49}, float64);
  EXPECT_SAME(polyval(asarray({2, 1}), x), {-4.5, 25}, float64);
  EXPECT_SAME(rotl(asarray({0x81}, {.dtype = uint8}), 1), asarray({3}, {.dtype = uint8}));
  EXPECT_HOLDS(lcm(-4, 6), 12, int64);
}

TEST_P(Special, Summaries) {
  const Array x = asarray({{3, -4}, {0, 0}});
  EXPECT_SAME(abs_max(x, {.axis = 1}), {4, 0}, int64);
  EXPECT_HOLDS(aminmax(x).min, -4, int64);
  EXPECT_HOLDS(rms(x), 2.5, float64);
  EXPECT_SAME(last_index(x != 0, {.axis = 1}), {1, -1}, int64);
  EXPECT_HOLDS(count_not_close(x, -x, {.eps = 0.1}), 2, int64);
  EXPECT_SAME(nn::gelu(x * 100, {.approximate = nn::GeluApproximation::Tanh}), {{300, 0}, {0, 0}}, float64);
}

}  // namespace
}  // namespace strida::test

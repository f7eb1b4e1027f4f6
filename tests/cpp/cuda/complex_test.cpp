// The prelude's complex functions, compiled for the host and compared with glibc's in extended precision.
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <complex>
#include <iomanip>
#include <limits>
#include <numbers>
#include <random>
#include <vector>

// The prelude expects the overloads of the math functions in the global namespace, as they are under NVRTC.
#include <math.h>  // NOLINT(modernize-deprecated-headers)

#include "cuda/prelude/complex.cuh"

namespace {

using Exact = std::complex<long double>;

template <class T>
struct Case {
  const char* name;
  Complex<T> (*ours)(Complex<T>);
  Exact (*exact)(Exact);
};

/// The functions of C99, which also defines their special values.
template <class T>
std::vector<Case<T>> standard_cases() {
#define CASE(name) {#name, [](Complex<T> z) { return op_##name(z); }, [](Exact z) { return std::name(z); }}
  return {CASE(sqrt), CASE(exp),  CASE(log),  CASE(sin),  CASE(cos),   CASE(tan),   CASE(asin), CASE(acos),
          CASE(atan), CASE(sinh), CASE(cosh), CASE(tanh), CASE(asinh), CASE(acosh), CASE(atanh)};
#undef CASE
}

template <class T>
std::vector<Case<T>> derived_cases() {
  using std::numbers::ln10_v;
  using std::numbers::ln2_v;
  return {
      {"exp2", op_exp2<T>, [](Exact z) { return std::polar(std::exp2(z.real()), z.imag() * ln2_v<long double>); }},
      {"expm1", op_expm1<T>, [](Exact z) { return 2.0L * std::exp(z / 2.0L) * std::sinh(z / 2.0L); }},
      {"log2", op_log2<T>, [](Exact z) { return std::log(z) / ln2_v<long double>; }},
      {"log10", op_log10<T>, [](Exact z) { return std::log(z) / ln10_v<long double>; }},
      {"log1p", op_log1p<T>,
       [](Exact z) { return std::abs(z) < 0.5L ? 2.0L * std::atanh(z / (2.0L + z)) : std::log(1.0L + z); }},
  };
}

/// The distance from `exact`, in units of the last place of a `T` as large as `scale`.
template <class T>
long double ulps(T value, long double exact, long double scale) {
  if (value == static_cast<T>(exact) || (std::isnan(value) && std::isnan(exact))) return 0;
  if (!std::isfinite(value) || !std::isfinite(exact)) return std::numeric_limits<long double>::infinity();
  const int exponent = std::max(std::ilogb(scale), std::numeric_limits<T>::min_exponent - 1);
  return std::abs(value - exact) / std::ldexp(1.0L, exponent + 1 - std::numeric_limits<T>::digits);
}

/// Checks each part against its own size, or both against the result's length.
template <class T>
void expect_accurate(const Case<T>& function, const std::vector<Complex<T>>& points, bool each_part) {
  long double worst = 0;
  Complex<T> worst_point{};
  for (const Complex<T> z : points) {
    const Complex<T> ours = function.ours(z);
    const Exact exact = function.exact({z.re, z.im});
    const long double error = std::max(ulps(ours.re, exact.real(), each_part ? exact.real() : std::abs(exact)),
                                       ulps(ours.im, exact.imag(), each_part ? exact.imag() : std::abs(exact)));
    if (error <= worst) continue;
    worst = error;
    worst_point = z;
  }
  EXPECT_LE(worst, 4) << function.name << std::setprecision(17) << " at " << worst_point.re << ", " << worst_point.im;
}

/// Parts of any sign whose binary exponents lie in a range, and points beside the unit circle and the branch points.
template <class T>
std::vector<Complex<T>> sample(int lowest, int highest) {
  std::mt19937_64 random(7);
  const auto between = [&](double a, double b) { return std::uniform_real_distribution<double>(a, b)(random); };
  const auto sized = [&](int a, int b) { return std::copysign(std::exp2(between(a, b)), between(-1, 1)); };
  std::vector<Complex<T>> points;
  for (int i = 0; i < 3000; ++i) {
    const double angle = between(-4, 4);
    const double radius = 1 + sized(-50, -1);
    for (const c128 z : {c128{sized(lowest, highest), sized(lowest, highest)}, c128{sized(-4, 4), sized(-4, 4)},
                         c128{radius * std::cos(angle), radius * std::sin(angle)}, c128{-radius, sized(-60, -1)},
                         c128{sized(-60, -1), radius}}) {
      points.push_back(convert<Complex<T>>(z));
    }
  }
  return points;
}

template <class T>
class ComplexFunctions : public testing::Test {};
using Components = testing::Types<float, double>;
TYPED_TEST_SUITE(ComplexFunctions, Components, );

TYPED_TEST(ComplexFunctions, EachPartIsWithinFourUlpOverTheWholeRange) {
  using Limits = std::numeric_limits<TypeParam>;
  for (const auto& points :
       {sample<TypeParam>(Limits::min_exponent, Limits::max_exponent - 1), sample<TypeParam>(-40, 11)}) {
    for (const auto& function : standard_cases<TypeParam>()) expect_accurate(function, points, true);
  }
}

TYPED_TEST(ComplexFunctions, DerivedFunctionsAreWithinFourUlpOfTheirLength) {
  const auto points = sample<TypeParam>(-60, 6);
  for (const auto& function : derived_cases<TypeParam>()) expect_accurate(function, points, false);
}

TYPED_TEST(ComplexFunctions, SpecialValuesAndBranchCutsFollowC99) {
  using T = TypeParam;
  using Limits = std::numeric_limits<T>;
  std::vector<Complex<T>> points;
  const std::array<T, 9> parts = {
      0, Limits::min(), 0.5, 1, 2, 710, Limits::max(), Limits::infinity(), Limits::quiet_NaN()};
  for (const T re : parts) {
    for (const T im : parts) points.insert(points.end(), {{re, im}, {-re, im}, {re, -im}, {-re, -im}});
  }
  for (const auto& function : standard_cases<T>()) {
    for (const Complex<T> z : points) {
      const Complex<T> ours = function.ours(z);
      Exact exact = function.exact({z.re, z.im});
      // The one place where the Array API standard differs.
      if (std::string_view(function.name) == "tanh" && std::isinf(z.re)) exact.imag(std::copysign(T{0}, z.im));
      // Where there is a NaN, or an infinite angle, C99 leaves the signs of zeros and infinities open.
      const bool signs_fixed = !rules::is_nan(z) && !rules::is_nan(ours) && !(std::isinf(z.re) && std::isinf(z.im));
      const auto agrees = [&](T value, long double expected) {
        if (!signs_fixed && (value == 0 || std::isinf(value))) return std::abs(value) == std::abs(expected);
        return ulps(value, expected, expected) <= 4 && (!signs_fixed || std::signbit(value) == std::signbit(expected));
      };
      EXPECT_TRUE(agrees(ours.re, exact.real()) && agrees(ours.im, exact.imag()))
          << function.name << Exact(z.re, z.im) << " is " << Exact(ours.re, ours.im) << ", not " << exact;
    }
  }
}

TYPED_TEST(ComplexFunctions, PowersFollowNumPy) {
  using Z = Complex<TypeParam>;
  EXPECT_TRUE(op_equal(op_pow(Z{0, 0}, Z{0, 0}), Z{1, 0}));
  EXPECT_TRUE(op_equal(op_pow(Z{0, 0}, Z{2, 1}), Z{0, 0}));
  EXPECT_TRUE(op_isnan(op_pow(Z{0, 0}, Z{-1, 0})));
  EXPECT_TRUE(op_equal(op_pow(Z{1, 2}, Z{5, 0}), Z{41, -38}));
  EXPECT_TRUE(op_equal(op_pow(Z{1, 1}, Z{-4, 0}), Z{-0.25, 0}));
  const Case<TypeParam> power = {"pow", [](Z z) { return op_pow(z, Z{0.5, -0.25}); },
                                 [](Exact z) { return std::pow(z, Exact(0.5, -0.25)); }};
  expect_accurate<TypeParam>(power, {{1, 2}, {-3, 0.5}, {0.25, -1}, {-2, 0}}, false);
}

}  // namespace

// The elementwise functions: values, promotion, broadcasting and operators.
#include <cmath>
#include <map>
#include <numbers>
#include <set>
#include <vector>

#include "support.hpp"

namespace strida::test {
namespace {

STRIDA_DEVICE_SUITE(Elementwise);

/// What each function gives for real operands.
const std::map<std::string_view, double (*)(double, double)>& references() {
#define UNARY(name) {#name, [](double x, double) -> double { return std::name(x); }}
#define BINARY(name) {#name, [](double x, double y) -> double { return std::name(x, y); }}
#define FORMULA(name, formula) \
  {#name, []([[maybe_unused]] double x, [[maybe_unused]] double y) -> double { return formula; }}
  // clang-format off
  static const std::map<std::string_view, double (*)(double, double)> table = {
      UNARY(abs), UNARY(sqrt), UNARY(cbrt), UNARY(floor), UNARY(ceil), UNARY(trunc), UNARY(rint), UNARY(exp),
      UNARY(exp2), UNARY(expm1), UNARY(log), UNARY(log2), UNARY(log10), UNARY(log1p), UNARY(sin), UNARY(cos),
      UNARY(tan), UNARY(asin), UNARY(acos), UNARY(atan), UNARY(sinh), UNARY(cosh), UNARY(tanh), UNARY(asinh),
      UNARY(acosh), UNARY(atanh), UNARY(isnan), UNARY(isinf), UNARY(isfinite), UNARY(signbit),
      BINARY(fmod), BINARY(pow), BINARY(hypot), BINARY(copysign), BINARY(atan2),
      FORMULA(add, x + y), FORMULA(subtract, x - y), FORMULA(multiply, x * y), FORMULA(divide, x / y),
      FORMULA(floor_divide, std::floor(x / y)), FORMULA(remainder, x - y * std::floor(x / y)),
      FORMULA(negative, -x), FORMULA(positive, x), FORMULA(sign, (x > 0) - (x < 0)), FORMULA(square, x * x),
      FORMULA(reciprocal, 1 / x), FORMULA(round, std::rint(x)), FORMULA(real, x), FORMULA(imag, 0), FORMULA(conj, x),
      FORMULA(equal, x == y), FORMULA(not_equal, x != y), FORMULA(less, x < y), FORMULA(less_equal, x <= y),
      FORMULA(greater, x > y), FORMULA(greater_equal, x >= y), FORMULA(maximum, std::fmax(x, y)),
      FORMULA(minimum, std::fmin(x, y)), FORMULA(logical_not, x == 0), FORMULA(logical_and, x != 0 && y != 0),
      FORMULA(logical_or, x != 0 || y != 0), FORMULA(logical_xor, (x != 0) != (y != 0)),
      UNARY(fabs), BINARY(fmax), BINARY(fmin), FORMULA(divide_no_nan, x / y), FORMULA(trunc_divide, std::trunc(x / y)),
      FORMULA(ieee_remainder, std::remainder(x, y)), FORMULA(float_power, std::pow(x, y)),
      FORMULA(heaviside, x == 0 ? y : x > 0), FORMULA(rsqrt, 1 / std::sqrt(x)), FORMULA(round_half_away, std::round(x)),
      FORMULA(relative_error, std::abs(x - y) / (std::abs(x) + std::abs(y))), FORMULA(i0, std::cyl_bessel_i(0.0L, std::abs(x))),
      FORMULA(maxmag, std::abs(x) > std::abs(y) ? x : y), FORMULA(minmag, std::abs(x) < std::abs(y) ? x : y),
      FORMULA(deg2rad, x * std::numbers::pi / 180), FORMULA(rad2deg, x * 180 / std::numbers::pi),
      FORMULA(sinc_unnormalized, x == 0 ? 1 : std::sin(x) / x),
  };
  // clang-format on
#undef UNARY
#undef BINARY
#undef FORMULA
  return table;
}

TEST_P(Elementwise, EveryRealFunctionAgreesWithTheHost) {
  const auto first = [](std::int64_t i) { return static_cast<double>(i % 41 - 20) / 8; };
  const auto second = [](std::int64_t i) { return static_cast<double>(i % 7) - 2.5; };
  // These take integers, depend on the dtype, or have roots at which no relative error is small.
  const std::set<std::string_view> elsewhere = {"gcd",       "lcm",     "rotl", "rotr",      "ldexp",
                                                "nextafter", "spacing", "sinc", "logaddexp", "logaddexp2"};
  for (const Ufunc& ufunc : ufuncs()) {
    if (ufunc.arity() == 3 || ufunc.name().starts_with("bitwise") || elsewhere.contains(ufunc.name())) continue;
    ASSERT_TRUE(references().contains(ufunc.name())) << ufunc.name() << " needs a reference";
    const auto reference = references().at(ufunc.name());
    for (const auto& [dtype, tolerance] : {std::pair(float64, 2e-15), std::pair(float32, 6e-7)}) {
      for (const std::int64_t size : {std::int64_t{50}, large}) {
        const Array x = tabulate(size, dtype, first);
        const Array result = ufunc.arity() == 1 ? ufunc(x) : ufunc(x, tabulate(size, dtype, second));
        const Array expected = tabulate(size, result.dtype() == bool_ ? bool_ : dtype,
                                        [&](auto i) { return reference(first(i), second(i)); });
        EXPECT_SAME(ufunc.name() == "float_power" ? result.astype(dtype) : result, expected, tolerance)
            << ufunc.name() << ' ' << dtype << ' ' << size;
      }
    }
  }
}

TEST_P(Elementwise, TheTableCanBeWalked) {
  for (const Ufunc& ufunc : ufuncs()) {
    EXPECT_EQ(find_ufunc(ufunc.name()), &ufunc);
    EXPECT_TRUE(ufunc.doc().ends_with('.')) << ufunc.name();
    EXPECT_FAILS(TypeError, std::string(ufunc.name()) + ": expected", ufunc.call({}));
    const Array none = zeros({0, 3}, {.dtype = int8});
    EXPECT_EQ(ufunc.call(std::vector<Operand>(static_cast<std::size_t>(ufunc.arity()), none)).shape(), none.shape());
  }
  EXPECT_EQ(find_ufunc("no_such_function"), nullptr);
}

TEST_P(Elementwise, Operators) {
  const Array x = asarray({-7, 0, 6});
  EXPECT_SAME(1 - x * 2 + x, {8, 1, -5}, int64);
  EXPECT_SAME(x / 2, {-3.5, 0, 3}, float64);
  EXPECT_SAME(x % 4, {1, 0, 2}, int64);
  EXPECT_SAME(-(+x), {7, 0, -6}, int64);
  EXPECT_SAME(((x & 3) | 8) ^ 1, {8, 9, 11}, int64);
  EXPECT_SAME(~x, {6, -1, -7}, int64);
  EXPECT_SAME((x << 2) >> 3, {-4, 0, 3}, int64);
  EXPECT_SAME(!x, {false, true, false}, bool_);
  EXPECT_SAME(stack({x < 0, x <= 0, x == 0, x != 0, 0 < x, x >= 0}),
              {{1, 0, 0}, {1, 1, 0}, {0, 1, 0}, {1, 0, 1}, {0, 0, 1}, {0, 1, 1}}, bool_);
}

TEST_P(Elementwise, BroadcastsAndKeepsOrder) {
  EXPECT_SAME(ramp({70, 1}) * 80 + ramp(80, int8), ramp({70, 80}));
  EXPECT_TRUE((ramp({70, 80}).T() + 1.5).is_f_contiguous());
  EXPECT_TRUE(isnan(ramp({70, 80}).T()).is_f_contiguous());
  EXPECT_HOLDS(add(1, 2.5), 3.5, float64);
  EXPECT_FAILS(ValueError, "add: operands could not be broadcast together with shapes (2, 3) and (2,)",
               ramp({2, 3}) + ramp(2));
  const Array tall = broadcast_to(ones(1), {1LL << 40, 1});
  EXPECT_FAILS(ValueError, "too big", tall + tall.T());
}

TEST_P(Elementwise, Promotion) {
  const Array bytes = asarray({1, 100}, {.dtype = int8});
  EXPECT_SAME(bytes + 100, {101, -56}, int8);
  EXPECT_SAME(bytes + Scalar::typed(100), {101, 200}, int32);
  EXPECT_SAME(bytes / 1000, {0.001, 0.1}, float64);
  EXPECT_SAME(sqrt(bytes), {1, 10}, float16);
  EXPECT_EQ(atan2(bytes, bytes.astype(uint8)).dtype(), float16);
  EXPECT_EQ(exp(bytes.astype(uint16)).dtype(), float32);
  EXPECT_EQ((bytes.astype(bfloat16) * 0.5).dtype(), bfloat16);
  EXPECT_EQ((bytes.astype(float32) + Scalar::big_integer(1e30)).dtype(), float32);
  EXPECT_FAILS(OverflowError, "add: 128 is out of bounds for int8", bytes + 128);
  EXPECT_FAILS(OverflowError, "uint64", bytes.astype(uint64) * -1);
  EXPECT_FAILS(TypeError, "bitwise_and: not defined for float64", bytes & 1.0);
  EXPECT_FAILS(TypeError, "floor: not defined for complex128", floor(Complex(1, 1)));
}

TEST_P(Elementwise, Booleans) {
  const Array a = asarray({false, true, true});
  const Array b = asarray({false, false, true});
  EXPECT_SAME(a + b, a);
  EXPECT_SAME(a * b, b);
  EXPECT_SAME(maximum(a, b), abs(a));
  EXPECT_SAME(a + 1, {1, 2, 2}, int64);
  EXPECT_SAME(square(a), {0, 1, 1}, int8);
  EXPECT_FAILS(TypeError, "subtract: not defined for bool", a - b);
  EXPECT_FAILS(TypeError, "negative", -a);
}

TEST_P(Elementwise, IntegerComparisonsAreExact) {
  constexpr std::int64_t highest = std::numeric_limits<std::int64_t>::max();
  const Array signs = asarray({-1, highest, highest});
  const Array wide = asarray({~0ULL, highest, 1ULL << 63}, {.dtype = uint64});
  EXPECT_SAME(signs == wide, {0, 1, 0}, bool_);
  EXPECT_SAME(signs < wide, {1, 0, 1}, bool_);
  EXPECT_SAME(wide <= signs, {0, 1, 0}, bool_);
  EXPECT_SAME(wide > -1, {1, 1, 1}, bool_);
  EXPECT_SAME(wide != Scalar::typed(-1), {1, 1, 1}, bool_);
  EXPECT_SAME(signs >= Scalar::big_integer(1e30), {0, 0, 0}, bool_);
  EXPECT_SAME(ramp(2, uint8) == 256, {0, 0}, bool_);
  EXPECT_HOLDS(less(-1, ~0ULL), true, bool_);
}

TEST_P(Elementwise, IntegerDivisionNeverTraps) {
  const Array x = asarray({7, -7, -128}, {.dtype = int8});
  EXPECT_SAME(floor_divide(x, 0), {0, 0, 0}, int8);
  EXPECT_SAME(x % 0, {0, 0, 0}, int8);
  EXPECT_SAME(floor_divide(x, -1), {-7, 7, -128}, int8);
  EXPECT_SAME(reciprocal(asarray({-1, 0, 1, 2})), {-1, 0, 1, 0}, int64);
}

TEST_P(Elementwise, Powers) {
  const Array x = ramp(large, float32);
  for (const auto& [exponent, cheap] :
       {std::pair(2.0, "multiply"), std::pair(0.5, "sqrt"), std::pair(-1.0, "divide")}) {
    EXPECT_EQ(explain(pow(x, exponent)).at(0).operations, std::vector<std::string>{cheap});
  }
  EXPECT_FALSE(may_share_memory(pow(x, 1), x));
  EXPECT_SAME(pow(2, ramp(4)), {1, 2, 4, 8}, int64);
  EXPECT_SAME(pow(asarray({2, 4}), -1.0), {0.5, 0.25}, float64);
  EXPECT_FAILS(ValueError, "exponent -1", pow(ramp(3), -1));
  EXPECT_FAILS(ValueError, "exponent -2", pow(2, large - 3 - ramp(large)));
}

TEST_P(Elementwise, WhereAndClip) {
  const Array x = asarray({0, 5, 200}, {.dtype = uint8});
  EXPECT_SAME(where(x, x, 9), {9, 5, 200}, uint8);
  EXPECT_SAME(where(x > 5, 1, 0.5), {0.5, 0.5, 1}, float64);
  EXPECT_SAME(clip(x, 1, 100), {1, 5, 100}, uint8);
  EXPECT_SAME(clip(x, -1000, 1000), x);
  EXPECT_SAME(clip(x, {.min = 0.5}), {0.5, 5, 200}, float64);
  EXPECT_SAME(clip(x, {.max = flip(x)}), {0, 5, 0}, uint8);
  EXPECT_SAME(clip(asarray({not_a_number, 3}), 0, 1), {not_a_number, 1}, float64);
  EXPECT_FAILS(OverflowError, "clip: 300", clip(x, 300, 400));
}

TEST_P(Elementwise, ComplexParts) {
  const Array z = asarray({Complex(3, 4), Complex(0.5, -1.5)}, {.dtype = complex64});
  EXPECT_HOLDS(abs(z)[0], 5, float32);
  EXPECT_SAME(round(conj(z)), {Complex(3, -4), Complex(0, 2)}, complex64);
  imag(z) = 7;
  EXPECT_SAME(z, {Complex(3, 7), Complex(0.5, 7)}, complex64);
  EXPECT_SAME(real(flip(z)), {0.5, 3}, float32);
  EXPECT_FALSE(imag(ramp(2)).is_writable());
}

TEST_P(Elementwise, InPlace) {
  for (const std::int64_t size : {std::int64_t{3}, large}) {
    Array x = ramp(size, int32);
    const Array alias = x;
    ((x += 3) *= ramp(1, int64) + 2) -= 1;
    ((((x <<= 2) >>= 1) |= 1) ^= 2) &= 0xFFFF;
    x %= 1000;
    EXPECT_SAME(alias, tabulate(size, int32, [](auto i) { return (((4 * i + 10) | 1) ^ 2) % 1000; }));
  }
  Array x = ramp(3);
  EXPECT_FAILS(TypeError, "divide: cannot cast float64 to int64", x /= 2);
  EXPECT_FAILS(ValueError, "(2, 3) does not fit an output of shape (3,)", x += ramp({2, 3}));
  EXPECT_FAILS(ValueError, "read-only", broadcast_to(x, 3) += 1);
  EXPECT_SAME(x, ramp(3));
  find_ufunc("divide")->call_into(x, std::array<Operand, 2>{7, 2}, {.casting = Casting::Unsafe});
  EXPECT_SAME(x, {3, 3, 3}, int64);
}

}  // namespace
}  // namespace strida::test

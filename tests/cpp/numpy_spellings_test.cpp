// How NumPy's keywords, ufunc methods, strided views and signals are spelled in C++. The Python tests go deeper.
#include "support.hpp"

namespace strida::test {
namespace {

STRIDA_DEVICE_SUITE(Spellings);

TEST_P(Spellings, UfuncKeywordsAndMethods) {
  const Ufunc& minus = *find_ufunc("subtract");
  const Array x = asarray({5, 3, 1});
  const Array out = zeros(3);
  call_with(minus, {x, 1}, {.out = out, .where = x > 1});
  EXPECT_SAME(out, {4, 2, 0}, float64);
  EXPECT_SAME(call_with(minus, {x, 1}, {.dtype = float32}), {4, 2, 0}, float32);
  EXPECT_HOLDS(reduce(minus, x, {.initial = 10}), 1, int64);
  EXPECT_SAME(reduceat(*find_ufunc("add"), x, asarray({0, 2})), {8, 1}, int64);
  EXPECT_SAME(outer(minus, ramp(2), ramp(2)), {{0, -1}, {1, 0}}, int64);
  EXPECT_FALSE(identity_of(minus).has_value());
  EXPECT_FAILS(ValueError, "reduce: subtract depends on the order", reduce(minus, ramp({2, 2}), {.axis = {0, 1}}));
}

TEST_P(Spellings, MaskedReductions) {
  const Array x = ramp({2, 3});
  EXPECT_SAME(sum(x, {.axis = 1}, {.where = x > 1, .initial = 10}), {12, 22}, int64);
  EXPECT_HOLDS(mean(x, {}, {.where = x > 2}), 4, float64);
  EXPECT_FAILS(ValueError, "max: where needs an initial value", max(x, {}, {.where = x > 1}));
}

TEST_P(Spellings, StridesAndBlocks) {
  const Array x = ramp(4);
  EXPECT_SAME(sliding_window_view(x, 3), {{0, 1, 2}, {1, 2, 3}}, int64);
  EXPECT_SAME(as_strided(x, 2, 3), {0, 3}, int64);
  EXPECT_FAILS(ValueError, "as_strided: shape (3,)", as_strided(x, 3, 2));
  EXPECT_FALSE(shares_memory(x[Slice{.step = 2}], x[Slice{.start = 1, .step = 2}]));
  EXPECT_FALSE(strida::base(x).has_value());
  EXPECT_SAME(strida::base(x[Slice{.step = 2}]).value_or(Array()), {0, 1, 2, 3}, int64);
  EXPECT_FALSE(read_only(x).is_writable());
  EXPECT_SAME(block({{ramp(2), ramp(2)}, {x}}), {{0, 1, 0, 1}, {0, 1, 2, 3}}, int64);
}

TEST_P(Spellings, Signals) {
  const Array x = asarray({1, 2, 4});
  EXPECT_SAME(convolve(x, asarray({1, -1})), {1, 1, 2, -4}, int64);
  EXPECT_SAME(correlate(x, asarray({1, -1}), {.mode = ConvolveMode::Same}), {-1, -1, -2}, int64);
  EXPECT_HOLDS(trapezoid(x, {.dx = 2}), 9, float64);
  EXPECT_SAME(polyder(x), {2, 2}, int64);
}

template <class Real>
void expect_limits_of() {
  using Limits = std::numeric_limits<Real>;
  const FloatInfo found = finfo(dtype_of<std::complex<Real>>);
  EXPECT_EQ(found.dtype, dtype_of<Real>);
  EXPECT_EQ(found.eps, Limits::epsilon());
  EXPECT_EQ(found.min, Limits::lowest());
  EXPECT_EQ(found.smallest_normal, Limits::min());
  EXPECT_EQ(found.smallest_subnormal, Limits::denorm_min());
}

TEST(Limits, AreThoseOfTheElementTypes) {
  expect_limits_of<float>();
  expect_limits_of<double>();
  EXPECT_EQ(finfo(float16).max, 65504);
  EXPECT_EQ(finfo(bfloat16).eps, 0x1p-7);
  EXPECT_EQ(iinfo(int64).min, std::numeric_limits<std::int64_t>::min());
  EXPECT_EQ(iinfo(int8).max, 127U);
  EXPECT_EQ(iinfo(uint64).max, std::numeric_limits<std::uint64_t>::max());
  EXPECT_FAILS(ValueError, "iinfo: bool", iinfo(bool_));
}

}  // namespace
}  // namespace strida::test

// `map` and `reduce` with C++ functions, and a generic function over Arrays.
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <strida/strida.hpp>

#include "thread_count.hpp"

namespace strida {
namespace {

Array ramp(const Shape& shape) {
  const std::int64_t count = std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies<>());
  return reshape(arange(count, {.device = Device::cpu()}), shape);
}

/// Composes the maps `x * high + low` that two numbers hold in their halves: associative, but not commutative.
std::uint64_t compose(std::uint64_t f, std::uint64_t g) {
  const auto low = static_cast<std::uint32_t>(static_cast<std::uint32_t>(f) * (g >> 32) + g);
  return ((f >> 32) * (g >> 32) << 32) | low;
}

std::int64_t plus(std::int64_t a, std::int64_t b) { return a + b; }

TEST(Map, BroadcastsViewsAndNumbers) {
  const ThreadCount threads(3);
  const Array x = ramp({70, 301});
  const auto function = [](double a, std::int64_t b, float scale) { return (a * scale) - static_cast<double>(b); };
  for (const Array& view : {x, x.T(), flip(x), x(whole, Slice{1, 300, 7}), x(2, 3), x(Slice{0, 0})}) {
    const Array other = view.ndim() > 0 ? ramp(view.shape(-1)) : ramp({});
    const Array result = map(function, view, other, 0.5);
    EXPECT_EQ(result.dtype(), float64);
    EXPECT_TRUE(array_equal(result, view * 0.5 - other));
  }
  EXPECT_TRUE(map([](float a) { return a > 3; }, x.T()).is_f_contiguous());
  EXPECT_TRUE(array_equal(map<std::int64_t>([](auto a, auto b) { return a * b; }, x + 1, x), (x + 1) * x));
}

TEST(Map, RunsAtTheCallAndMayUseArrays) {
  Array x = ramp(5000);
  const Array offset = ramp(3) + 1;
  const Array result = map([&](std::int64_t a) { return a + offset[2].item<std::int64_t>(); }, x);
  x += 100;
  EXPECT_TRUE(array_equal(result, ramp(5000) + 3));
}

TEST(Map, PassesOnTheFirstException) {
  const ThreadCount threads(4);
  const auto refuse = [](std::int64_t a) {
    return a % 10'000 == 9'999 ? throw std::out_of_range(std::to_string(a)) : a;
  };
  try {
    map(refuse, ramp(100'000));
    FAIL();
  } catch (const std::out_of_range& error) {
    EXPECT_STREQ(error.what(), "9999");
  }
  EXPECT_THROW(reduce([&](std::int64_t, std::int64_t b) { return refuse(b); }, ramp(100'000)), std::out_of_range);
}

TEST(Map, RefusesBadArguments) {
  EXPECT_THROW(map(plus, ramp(3), ramp(4)), ValueError);
  EXPECT_THROW(map(plus, ramp(3), ramp(3) * 0.5), TypeError);
  EXPECT_THROW(map(plus, ramp(3), 0.5), TypeError);
  EXPECT_THROW(map([](std::uint8_t a) { return a; }, 300), OverflowError);
  EXPECT_THROW(grad([](const Array& x) { return sum(map([](double a) { return a; }, x)); })(ramp(3) * 1.0), TypeError);
  if (cuda::is_available()) {
    EXPECT_THROW(map(plus, ramp(3).to_device("cuda"), 1), DeviceError);
  }
}

TEST(Reduce, TakesAnyAxesOfAnyView) {
  const ThreadCount threads(3);
  for (const Shape& shape : {Shape{3, 5, 2}, Shape{2, 70, 1100}, Shape{40'000, 1, 3}, Shape{70, 3, 300}}) {
    const Array x = ramp(shape);
    for (const Array& view : {x, x.T(), flip(x)(whole, whole, Slice{0, 1000, 2})}) {
      for (const Axes& axes : {Axes(std::nullopt), Axes(0), Axes(1), Axes(-1), Axes(0, 2), Axes()}) {
        EXPECT_TRUE(array_equal(reduce(plus, view, {.axis = axes}), sum(view, {.axis = axes}))) << view.shape();
      }
    }
  }
  EXPECT_EQ(reduce(plus, ramp({2, 3}), {.axis = 1, .keepdims = true}).shape(), Shape(2, 1));
}

TEST(Reduce, KeepsTheOrderOfTheElements) {
  const ThreadCount threads(4);
  const auto scramble = [](std::int64_t i) { return static_cast<std::uint64_t>(i) * 0x9e3779b97f4a7c15 | 1ULL << 32; };
  const Array x = map(scramble, ramp({50'001, 3}));
  const auto in_turn = [](const Array& values) {
    const auto elements = values.to_vector<std::uint64_t>();
    return std::accumulate(elements.begin(), elements.end(), std::uint64_t{7} << 32, compose);
  };
  const Scalar initial = std::uint64_t{7} << 32;
  EXPECT_EQ(reduce(compose, x, {.initial = initial}).item<std::uint64_t>(), in_turn(x));
  EXPECT_EQ(reduce(compose, x.T(), {.initial = initial}).item<std::uint64_t>(), in_turn(x.T()));
  EXPECT_EQ(reduce(compose, x, {.axis = 0, .initial = initial})[1].item<std::uint64_t>(), in_turn(x(whole, 1)));
}

TEST(Reduce, IsAccurateAndTheSameAtAnyThreadCount) {
  const Array x = (sin(ramp({300'000, 4})) + 10).astype(float32);
  for (const Axes& axes : {Axes(std::nullopt), Axes(0)}) {
    const auto total = [&](int count) {
      const ThreadCount threads(count);
      return reduce<float>(std::plus<>(), x, {.axis = axes});
    };
    EXPECT_TRUE(array_equal(total(1), total(5)));
    EXPECT_TRUE(allclose(total(2), sum(x.astype(float64), {.axis = axes}), {.rtol = 3e-7}));
  }
}

TEST(Reduce, AnEmptyAxisNeedsAnInitialValue) {
  EXPECT_THROW(reduce(plus, ramp({0, 2}), {.axis = 0}), ValueError);
  EXPECT_EQ(reduce(plus, ramp({0, 2}), {.axis = 0, .initial = 4}).to_vector<int>(), (std::vector{4, 4}));
  EXPECT_EQ(reduce(plus, ramp({0, 2}), {.axis = 1}).shape(), Shape(0));
  EXPECT_THROW(reduce(plus, ramp(3), {.axis = 1}), AxisError);
}

TEST(GenericFunction, ServesNumbersAndBothDevicesAsOneKernel) {
  const auto logistic = [](const auto& x) {
    using std::exp;
    return 1 / (1 + exp(-x));
  };
  const Array values = ramp(5000) / 1000;
  for (const Device device : {Device::cpu(), cuda::is_available() ? Device::cuda() : Device::cpu()}) {
    const Array x = values.to_device(device);
    synchronize(device);
    reset_stats();
    const Array y = logistic(x);
    eval(y);
    EXPECT_EQ(stats().kernels_launched, 1);
    EXPECT_TRUE(allclose(y.to_device("cpu"), map<double>(logistic, values), {.rtol = 1e-14}));
  }
}

}  // namespace
}  // namespace strida

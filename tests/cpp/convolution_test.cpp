// The C++ spelling of the convolutions. The Python tests compare them with their definitions and with PyTorch.
#include "support.hpp"

namespace strida::test {
namespace {

STRIDA_DEVICE_SUITE(Convolution);

constexpr double tolerance = 1e-12;

Array signal(std::initializer_list<Nested> values) { return reshape(asarray(values, {.dtype = float64}), {1, 1, -1}); }

TEST_P(Convolution, SlidesTheWindowWithoutFlippingIt) {
  const Array x = signal({1, 2, 3, 4});
  const Array weight = signal({1, 10});
  EXPECT_SAME(nn::conv(x, weight), signal({21, 32, 43}), tolerance);
  EXPECT_SAME(nn::conv(x, weight, {.bias = asarray({0.5}), .stride = 2, .padding = 1}), signal({10.5, 32.5, 4.5}),
              tolerance);
  EXPECT_SAME(nn::conv(x, weight, {.dilation = 2}), signal({31, 42}), tolerance);
  EXPECT_SAME(nn::conv_transpose(signal({1, 2}), weight, {.stride = 2}), signal({1, 10, 2, 20}), tolerance);
  EXPECT_SAME(nn::conv_grad_w(x, signal({1, 100}), weight.shape(), {.stride = 2}), signal({301, 402}), tolerance);
}

TEST_P(Convolution, HasTheOtherTwoAsItsGradients) {
  const Array x = ramp({2, 4, 6, 5}, float64) + 1;
  const Array weight = ramp({6, 2, 3, 2}, float64) + 1;
  const auto loss = [](const Array& image, const Array& window) {
    return sum(nn::conv(image, window, {.stride = {2, 1}, .padding = 1, .groups = 2}));
  };
  const auto [by_x, by_weight] = grad<0, 1>(loss)(x, weight);
  const Array gy = ones({2, 6, 3, 6});
  EXPECT_SAME(by_x, nn::conv_transpose(gy, weight, {.stride = {2, 1}, .padding = 1, .groups = 2, .out_size = {{6, 5}}}),
              tolerance);
  EXPECT_SAME(by_weight, nn::conv_grad_w(x, gy, weight.shape(), {.stride = {2, 1}, .padding = 1, .groups = 2}),
              tolerance);
}

TEST_P(Convolution, NamesTheShapesThatDoNotFit) {
  EXPECT_FAILS(ValueError, "x has shape (1, 2, 5) and the weight has shape (3, 4, 3)",
               nn::conv(ones({1, 2, 5}), ones({3, 4, 3})));
}

}  // namespace
}  // namespace strida::test

// The C++ spelling of the layers. Their values over many shapes are tested from Python.
#include <numbers>

#include "support.hpp"

namespace strida::test {
namespace {

STRIDA_DEVICE_SUITE(Layers);

constexpr double tolerance = 1e-14;

TEST_P(Layers, Pooling) {
  const Array x = ramp({1, 1, 2, 4}, float64);
  const Array y = nn::max_pool(x, 2);
  EXPECT_SAME(ravel(y), asarray({5.0, 7.0}));
  EXPECT_SAME(nn::max_pool_backward(x, y, y, 2), where((x == 5) | (x == 7), x, 0));
  const Array means = nn::avg_pool(x, {2, 3}, {.stride = 2, .padding = {0, 1}});
  EXPECT_SAME(ravel(means), asarray({2.5, 4.0}));
  EXPECT_SAME(nn::avg_pool_backward(x, y, ones_like(y), 2), full_like(x, 0.25));
  EXPECT_SAME(nn::fold(nn::unfold(x, 2, {.stride = 2}), {2, 4}, 2, {.stride = 2}), x);
  EXPECT_THROW(nn::max_pool(x, 3), ValueError);
}

TEST_P(Layers, Normalization) {
  const Array x = asarray({{1.0, 0.0}, {3.0, 8.0}});
  const Array unit = asarray({{-1.0, -1.0}, {1.0, 1.0}});
  const Array running_var = zeros(2);
  EXPECT_SAME(nn::batch_norm(x, ones(2), zeros(2), {.running_var = running_var, .eps = 0, .decay = 0.5}), unit);
  EXPECT_SAME(running_var, asarray({1.0, 16.0}));
  EXPECT_SAME(nn::fixed_batch_norm(x, ones(2), zeros(2), asarray({2, 4}), running_var, {.eps = 0}), unit);
  EXPECT_SAME(nn::layer_norm(x, {.eps = 0, .axis = 0}), unit);
  const auto [by_x, by_gamma, by_beta] = nn::batch_norm_backward(x, ones(2), x, {.eps = 0});
  EXPECT_SAME(by_x, zeros_like(x));
  EXPECT_SAME(by_gamma, asarray({2.0, 8.0}));
  EXPECT_SAME(by_beta, asarray({4.0, 8.0}));
}

TEST_P(Layers, LossAndDropout) {
  const Array labels = asarray({0, 1, 1}, {.device = Device::cpu()});
  EXPECT_SAME(nn::cross_entropy(zeros({3, 2}), labels), asarray(std::numbers::ln2), tolerance);
  EXPECT_FAILS(IndexError, "cross_entropy: label 1 is out of bounds for 1 classes",
               nn::cross_entropy(zeros({3, 1}), labels));
  random::Generator generator(1);
  EXPECT_SAME(unique(nn::dropout(ones(200), generator, {.p = 0.75})), asarray({0.0, 4.0}));
}

}  // namespace
}  // namespace strida::test

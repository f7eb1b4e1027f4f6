#include "ops/gradients/activations.hpp"

#include <numbers>

#include "ops/gradients/formulas.hpp"
#include "strida/creation.hpp"
#include "strida/layers.hpp"
#include "strida/operators.hpp"
#include "strida/special.hpp"

namespace strida::ops::gradients {
namespace {

using tracing::Backward;

/// Beyond these bounds every gate is exactly 0 or 1, and its slope of zero must not meet an infinity.
Array bounded(const Array& x) { return clip(x, -1000, 1000); }

/// The derivative of `x * sigmoid(u)`, given `x` times that of `u`.
Array gated_slope(const Array& u, const Array& scaled_slope) {
  const Array gate = nn::sigmoid(u);
  return gate * (1 + scaled_slope * (1 - gate));
}

}  // namespace

Array record_rectifier(tracing::Step& step, const Array& x, const Array& y, double cutoff,
                       std::optional<double> ceiling) {
  const auto rule = [cutoff, ceiling](Backward& pass) {
    const Array values = pass.saved(0);
    const Array is_flat = ceiling ? (values <= cutoff) | (values >= *ceiling) : values <= cutoff;
    pass.give(0, where(is_flat, 0, pass.gradient()));
  };
  // Either array shows where it is flat. After a normalisation, the input costs no memory.
  return step && tracing::is_free_to_save(x) ? step.record(y, {x}, rule) : step.record_saving_result(y, {}, rule);
}

Array record_sigmoid(tracing::Step& step, const Array& y) {
  return step.record_saving_result(
      y, {}, [](Backward& pass) { pass.give(0, pass.gradient() * (pass.saved(0) * (1 - pass.saved(0)))); });
}

Array record_softmax(tracing::Step& step, const Array& y, const nn::SoftmaxOptions& options) {
  if (!step) return y;
  return step.record_saving_result(y, {}, [options](Backward& pass) {
    pass.give(0, nn::softmax_backward(pass.saved(0), pass.gradient(), options));
  });
}

Array record_log_softmax(tracing::Step& step, const Array& y, const nn::SoftmaxOptions& options) {
  if (!step) return y;
  return step.record_saving_result(y, {}, [options](Backward& pass) {
    pass.give(0, nn::log_softmax_backward(pass.saved(0), pass.gradient(), options));
  });
}

Array leaky_relu_slope(const Array& x, double negative_slope) { return where(x < 0, negative_slope, ones_like(x)); }

Array elu_slope(const Array& x, const Array& is_linear, double alpha) {
  return where(is_linear, 1, alpha * exp(where(is_linear, 0, x)));
}

Array logsigmoid_slope(const Array& x) { return nn::sigmoid(-x); }

Array silu_slope(const Array& x) { return gated_slope(x, bounded(x)); }

Array gelu_slope(const Array& x, nn::GeluApproximation approximation) {
  const Array at = bounded(x);
  if (approximation == nn::GeluApproximation::None) return special::ndtr(at) + at * normal_density(at);
  if (approximation == nn::GeluApproximation::Sigmoid) return silu_slope(1.702 * at);
  const Array linear = (2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi) * at;
  const Array cubic = 0.044715 * linear * square(at);
  return gated_slope(linear + cubic, linear + 3 * cubic);
}

Array softplus_slope(const Array& x, const nn::SoftplusOptions& options) {
  const Array scaled = options.beta * x;
  return where(scaled > options.threshold, 1, nn::sigmoid(scaled));
}

Array softsign_slope(const Array& x) { return square(1 / (1 + abs(x))); }

Array mish_slope(const Array& x) {
  const Array at = bounded(x);
  const Array gate = tanh(nn::softplus(at));
  return gate + at * ((1 - gate) * (1 + gate)) * nn::sigmoid(at);
}

Array rational_tanh_slope(const Array& x) {
  const Array size = minimum(abs(x) * (2.0 / 3), 1e5);
  const Array divisor = 1 + size + square(size) * (1 + 1.41645 * square(size));
  return (1.7159 * 2 / 3) * (1 + size * (2 + 4 * 1.41645 * square(size))) / divisor / divisor;
}

}  // namespace strida::ops::gradients

// The derivatives of the activation functions. All are finite at infinite arguments.
#pragma once

#include <optional>

#include "engine/tracing.hpp"
#include "strida/array.hpp"
#include "strida/nn.hpp"

namespace strida::ops::gradients {

// These finish a step whose result is `y`, and keep only that, which the next layer usually keeps too.

/// For `relu`, and with a `ceiling` for `relu6`. The corners get no gradient.
Array record_rectifier(tracing::Step& step, const Array& x, const Array& y, double cutoff,
                       std::optional<double> ceiling = {});
Array record_sigmoid(tracing::Step& step, const Array& y);
Array record_softmax(tracing::Step& step, const Array& y, const nn::SoftmaxOptions& options);
Array record_log_softmax(tracing::Step& step, const Array& y, const nn::SoftmaxOptions& options);

Array leaky_relu_slope(const Array& x, double negative_slope);
/// 1 where `is_linear`, and `alpha * exp(x)` elsewhere.
Array elu_slope(const Array& x, const Array& is_linear, double alpha);
Array logsigmoid_slope(const Array& x);
Array silu_slope(const Array& x);
Array gelu_slope(const Array& x, nn::GeluApproximation approximation);
Array softplus_slope(const Array& x, const nn::SoftplusOptions& options);
Array softsign_slope(const Array& x);
Array mish_slope(const Array& x);
Array rational_tanh_slope(const Array& x);

}  // namespace strida::ops::gradients

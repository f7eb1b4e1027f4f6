// Activation functions, as expressions arranged so that no step overflows or cancels.
#include "strida/nn.hpp"

#include <cmath>
#include <numbers>

#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "strida/conversion.hpp"
#include "strida/operators.hpp"
#include "strida/reductions.hpp"
#include "strida/special.hpp"

namespace strida::nn {

using namespace ops;

namespace {

/// Applies `formula` to `x` in float32 or float64, and rounds once.
template <class Formula>
Array activate(std::string_view name, const Array& x, Formula formula) try {
  check_real(name, x.dtype());
  const DType dtype = inexact(x.dtype());
  return convert(name, formula(convert(name, x, accumulator(dtype))), dtype);
} catch (...) {
  rethrow_as(name);
}

Array logistic(const Array& x) {
  const Array decay = exp(-abs(x));
  return where(x < 0, decay, 1) / (1 + decay);
}

/// How far `log(1 + exp(x))` lies above `max(x, 0)`.
Array softplus_excess(const Array& x) { return log1p(exp(-abs(x))); }

/// `x * gate` for a gate that decays as `exp(x)`. It is zero below the bound, where an infinite `x` would make NaN.
Array gated(const Array& x, const Array& gate) { return maximum(x, -1000) * gate; }

/// `x` less its largest element along `axes`, so that no exponential of it overflows.
Array below_peak(const Array& x, const Axes& axes) {
  return x.size() == 0 ? x : x - max(x, {.axis = axes, .keepdims = true});
}

}  // namespace

Array relu(const Array& x, const ReluOptions& options) {
  check_real("relu", x.dtype());
  if (options.cutoff != 0) return maximum(x, options.cutoff);
  return maximum(x, false);  // Unlike 0, `false` promotes no dtype.
}

Array relu6(const Array& x, const ReluOptions& options) {
  check_real("relu6", x.dtype());
  if (options.cutoff != 0) return clip(x, options.cutoff, 6);
  return x.dtype() == bool_ ? copy(x) : clip(x, 0, 6);
}

Array leaky_relu(const Array& x, const LeakyReluOptions& options) {
  return activate("leaky_relu", x, [&](const Array& value) {
    // A slope of zero times an infinity would be NaN.
    return options.negative_slope == 0 ? relu(value) : where(value > 0, value, options.negative_slope * value);
  });
}

Array elu(const Array& x, const EluOptions& options) {
  return activate("elu", x, [&](const Array& value) { return where(value > 0, value, options.alpha * expm1(value)); });
}

Array selu(const Array& x) {
  static constexpr double scale = 1.0507009873554805;
  static constexpr double alpha = 1.6732632423543773;
  return activate("selu", x, [](const Array& value) { return scale * elu(value, {.alpha = alpha}); });
}

Array sigmoid(const Array& x) { return activate("sigmoid", x, logistic); }

Array logsigmoid(const Array& x) {
  return activate("logsigmoid", x, [](const Array& value) { return minimum(value, 0) - softplus_excess(value); });
}

Array silu(const Array& x) {
  return activate("silu", x, [](const Array& value) { return gated(value, logistic(value)); });
}

Array gelu(const Array& x, const GeluOptions& options) {
  return activate("gelu", x, [&](const Array& value) {
    switch (options.approximate) {
      case GeluApproximation::None:
        return gated(value, special::ndtr(value));
      case GeluApproximation::Tanh: {
        // `(1 + tanh(t)) / 2` is the logistic function of `2 t`, which does not cancel in the lower tail.
        constexpr double scale = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
        return gated(value, logistic(value * (scale + scale * 0.044715 * square(value))));
      }
      case GeluApproximation::Sigmoid:
        return gated(value, logistic(1.702 * value));
    }
    fail<ValueError>("gelu: {} is not an approximation", static_cast<int>(options.approximate));
  });
}

Array softplus(const Array& x, const SoftplusOptions& options) {
  if (options.beta == 0) fail<ValueError>("softplus: beta must not be 0");
  return activate("softplus", x, [&](const Array& value) {
    const Array scaled = options.beta * value;
    return where(scaled > options.threshold, value, (maximum(scaled, 0) + softplus_excess(scaled)) / options.beta);
  });
}

Array softsign(const Array& x) {
  return activate("softsign", x,
                  [](const Array& value) { return where(isinf(value), sign(value), value / (1 + abs(value))); });
}

Array mish(const Array& x) {
  return activate("mish", x, [](const Array& value) {
    // tanh(log(1 + e)) is n / (n + 2) for n = e * (e + 2), and rounds to one from 20 on, even in float64.
    const Array growth = exp(minimum(value, 20));
    const Array numerator = growth * (growth + 2);
    return gated(value, numerator / (numerator + 2));
  });
}

Array hardtanh(const Array& x, const HardtanhOptions& options) {
  if (options.min_val > options.max_val) {
    fail<ValueError>("hardtanh: min_val {} is greater than max_val {}", options.min_val, options.max_val);
  }
  return activate("hardtanh", x, [&](const Array& value) { return clip(value, options.min_val, options.max_val); });
}

Array hardsigmoid(const Array& x, const HardsigmoidOptions& options) {
  const double width = 1 / options.slope;
  if (!(width > 0) || std::isinf(width))
    fail<ValueError>("hardsigmoid: the slope must be positive and finite, got {}", options.slope);
  // Adding first is exact near the lower corner, where the result is small.
  return activate("hardsigmoid", x, [&](const Array& value) { return clip(value + width / 2, 0, width) / width; });
}

Array scaled_tanh(const Array& x, const ScaledTanhOptions& options) {
  return activate("scaled_tanh", x, [&](const Array& value) { return options.a * tanh(options.b * value); });
}

Array rational_tanh(const Array& x) {
  return activate("rational_tanh", x, [](const Array& value) {
    // `1 - 1 / (1 + excess)`, without the cancellation near zero. Beyond the bound it rounds to one, even in float64.
    const Array size = minimum(abs(value) * (2.0 / 3), 1e5);
    const Array excess = size + square(size) * (1 + 1.41645 * square(size));
    return copysign(1.7159 * (excess / (1 + excess)), value);
  });
}

Array rectified_tanh(const Array& x) {
  return activate("rectified_tanh", x, [](const Array& value) { return tanh(relu(value)); });
}

Array softmax(const Array& x, const SoftmaxOptions& options) {
  return activate("softmax", x, [&](const Array& value) {
    const Array weights = exp(below_peak(value, options.axis));
    return weights / sum(weights, {.axis = options.axis, .keepdims = true});
  });
}

Array log_softmax(const Array& x, const SoftmaxOptions& options) {
  return activate("log_softmax", x, [&](const Array& value) {
    const Array shifted = below_peak(value, options.axis);
    return shifted - log(sum(exp(shifted), {.axis = options.axis, .keepdims = true}));
  });
}

Array poisson_nll_loss(const Array& input, const Array& target, const PoissonLossOptions& options) {
  const std::string_view name = "poisson_nll_loss";
  return activate(name, convert(name, input, promote_types(input.dtype(), target.dtype())), [&](const Array& value) {
    const Array counts = convert(name, target, value.dtype());
    Array loss = options.log_input ? exp(value) - counts * value : value - counts * log(value + options.eps);
    if (options.full) {
      loss = loss + where(counts > 1, counts * log(counts) - counts + 0.5 * log(2 * std::numbers::pi * counts), 0);
    }
    if (options.reduction == LossReduction::None) return loss;
    return options.reduction == LossReduction::Sum ? sum(loss) : mean(loss);
  });
}

}  // namespace strida::nn

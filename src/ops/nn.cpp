// Activation functions, as expressions arranged so that no step overflows or cancels.
#include "strida/nn.hpp"

#include <cmath>
#include <numbers>

#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/gradients/activations.hpp"
#include "ops/gradients/recording.hpp"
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

/// The same, for a function whose derivative is `slope`.
template <class Formula, class Slope>
Array activate(std::string_view name, const Array& x, Formula formula, Slope slope) {
  return activate(name, x, [&](const Array& value) { return gradients::with_slope(name, value, formula, slope); });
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
  tracing::Step step("relu", {x});
  // Unlike 0, `false` promotes no dtype.
  const Array y = options.cutoff != 0 ? maximum(x, options.cutoff) : maximum(x, false);
  return gradients::record_rectifier(step, x, y, options.cutoff);
}

Array relu6(const Array& x, const ReluOptions& options) {
  check_real("relu6", x.dtype());
  if (options.cutoff == 0 && x.dtype() == bool_) return copy(x);
  tracing::Step step("relu6", {x});
  const Array y = options.cutoff != 0 ? clip(x, options.cutoff, 6) : clip(x, 0, 6);
  return gradients::record_rectifier(step, x, y, options.cutoff, 6);
}

Array leaky_relu(const Array& x, const LeakyReluOptions& options) {
  const auto formula = [&](const Array& value) {
    // A slope of zero times an infinity would be NaN.
    return options.negative_slope == 0 ? relu(value) : where(value > 0, value, options.negative_slope * value);
  };
  return activate("leaky_relu", x, formula,
                  [options](const Array& value) { return gradients::leaky_relu_slope(value, options.negative_slope); });
}

Array elu(const Array& x, const EluOptions& options) {
  return activate(
      "elu", x, [&](const Array& value) { return where(value > 0, value, options.alpha * expm1(value)); },
      [options](const Array& value) { return gradients::elu_slope(value, value >= 0, options.alpha); });
}

Array selu(const Array& x) {
  static constexpr double scale = 1.0507009873554805;
  static constexpr double alpha = 1.6732632423543773;
  return activate(
      "selu", x, [](const Array& value) { return scale * elu(value, {.alpha = alpha}); },
      [](const Array& value) { return scale * gradients::elu_slope(value, value > 0, alpha); });
}

Array sigmoid(const Array& x) {
  return activate("sigmoid", x, [](const Array& value) {
    tracing::Step step("sigmoid", {value});
    return gradients::record_sigmoid(step, logistic(value));
  });
}

Array logsigmoid(const Array& x) {
  return activate(
      "logsigmoid", x, [](const Array& value) { return minimum(value, 0) - softplus_excess(value); },
      gradients::logsigmoid_slope);
}

Array silu(const Array& x) {
  return activate("silu", x, [](const Array& value) { return gated(value, logistic(value)); }, gradients::silu_slope);
}

Array gelu(const Array& x, const GeluOptions& options) {
  const auto formula = [&](const Array& value) {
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
  };
  return activate("gelu", x, formula,
                  [options](const Array& value) { return gradients::gelu_slope(value, options.approximate); });
}

Array softplus(const Array& x, const SoftplusOptions& options) {
  if (options.beta == 0) fail<ValueError>("softplus: beta must not be 0");
  const auto formula = [&](const Array& value) {
    const Array scaled = options.beta * value;
    return where(scaled > options.threshold, value, (maximum(scaled, 0) + softplus_excess(scaled)) / options.beta);
  };
  return activate("softplus", x, formula,
                  [options](const Array& value) { return gradients::softplus_slope(value, options); });
}

Array softsign(const Array& x) {
  return activate(
      "softsign", x, [](const Array& value) { return where(isinf(value), sign(value), value / (1 + abs(value))); },
      gradients::softsign_slope);
}

Array mish(const Array& x) {
  const auto formula = [](const Array& value) {
    // tanh(log(1 + e)) is n / (n + 2) for n = e * (e + 2), and rounds to one from 20 on, even in float64.
    const Array growth = exp(minimum(value, 20));
    const Array numerator = growth * (growth + 2);
    return gated(value, numerator / (numerator + 2));
  };
  return activate("mish", x, formula, gradients::mish_slope);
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
  const auto formula = [](const Array& value) {
    // `1 - 1 / (1 + excess)`, without the cancellation near zero. Beyond the bound it rounds to one, even in float64.
    const Array size = minimum(abs(value) * (2.0 / 3), 1e5);
    const Array excess = size + square(size) * (1 + 1.41645 * square(size));
    return copysign(1.7159 * (excess / (1 + excess)), value);
  };
  return activate("rational_tanh", x, formula, gradients::rational_tanh_slope);
}

Array rectified_tanh(const Array& x) {
  return activate("rectified_tanh", x, [](const Array& value) { return tanh(relu(value)); });
}

Array softmax(const Array& x, const SoftmaxOptions& options) {
  return activate("softmax", x, [&](const Array& value) {
    tracing::Step step("softmax", {value});
    const Array weights = exp(below_peak(value, options.axis));
    return gradients::record_softmax(step, weights / sum(weights, {.axis = options.axis, .keepdims = true}), options);
  });
}

Array log_softmax(const Array& x, const SoftmaxOptions& options) {
  return activate("log_softmax", x, [&](const Array& value) {
    tracing::Step step("log_softmax", {value});
    const Array shifted = below_peak(value, options.axis);
    const Array total = sum(exp(shifted), {.axis = options.axis, .keepdims = true});
    return gradients::record_log_softmax(step, shifted - log(total), options);
  });
}

Array poisson_nll_loss(const Array& input, const Array& target, const PoissonLossOptions& options) {
  const std::string_view name = "poisson_nll_loss";
  return activate(name, convert(name, input, promote_types(input.dtype(), target.dtype())), [&](const Array& value) {
    const Array counts = convert(name, target, value.dtype());
    Array loss = options.log_input ? exp(value) - counts * value : value - counts * log(value + options.eps);
    if (options.full) {
      const Array many = maximum(counts, 1);  // A logarithm of zero would make the gradient NaN.
      loss = loss + where(counts > 1, many * log(many) - many + 0.5 * log(2 * std::numbers::pi * many), 0);
    }
    if (options.reduction == LossReduction::None) return loss;
    return options.reduction == LossReduction::Sum ? sum(loss) : mean(loss);
  });
}

}  // namespace strida::nn

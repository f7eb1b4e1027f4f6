// The activation functions of neural networks, with PyTorch's names and defaults.
//
// Each keeps a floating-point dtype, and computes half types in float32. Bool and integers give float64, except in
// `relu` and `relu6`, and complex numbers are a TypeError. NaN gives NaN, and an infinity gives the function's limit.
#pragma once

#include <cstdint>

#include "strida/api.hpp"
#include "strida/array.hpp"
#include "strida/options.hpp"

namespace strida::nn {

struct ReluOptions {
  /// One that is not zero makes bool and integers float64.
  double cutoff = 0;
};

/// `max(x, cutoff)`, in the dtype of `x`.
STRIDA_API Array relu(const Array& x, const ReluOptions& options = {});
/// `min(max(x, cutoff), 6)`, in the dtype of `x`.
STRIDA_API Array relu6(const Array& x, const ReluOptions& options = {});

struct LeakyReluOptions {
  double negative_slope = 0.01;
};

/// `x` where it is positive, and `negative_slope * x` elsewhere.
STRIDA_API Array leaky_relu(const Array& x, const LeakyReluOptions& options = {});

struct EluOptions {
  double alpha = 1;
};

/// `x` where it is positive, and `alpha * (exp(x) - 1)` elsewhere.
STRIDA_API Array elu(const Array& x, const EluOptions& options = {});
/// `elu` with the alpha and the scale that keep a mean of zero and a variance of one.
STRIDA_API Array selu(const Array& x);

/// The logistic function, `1 / (1 + exp(-x))`.
STRIDA_API Array sigmoid(const Array& x);
/// `log(sigmoid(x))`.
STRIDA_API Array logsigmoid(const Array& x);
/// `x * sigmoid(x)`.
STRIDA_API Array silu(const Array& x);

/// What stands for the normal distribution function in `gelu`.
enum class GeluApproximation : std::uint8_t {
  None,
  /// `(1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3))) / 2`.
  Tanh,
  /// `sigmoid(1.702 * x)`.
  Sigmoid,
};

struct GeluOptions {
  GeluApproximation approximate = GeluApproximation::None;
};

/// `x` times the probability that a standard normal variable is below it.
STRIDA_API Array gelu(const Array& x, const GeluOptions& options = {});

struct SoftplusOptions {
  double beta = 1;
  /// Where `beta * x` is above this, the result is `x` itself.
  double threshold = 20;
};

/// `log(1 + exp(beta * x)) / beta`.
STRIDA_API Array softplus(const Array& x, const SoftplusOptions& options = {});
/// `x / (1 + abs(x))`.
STRIDA_API Array softsign(const Array& x);
/// `x * tanh(softplus(x))`.
STRIDA_API Array mish(const Array& x);

struct HardtanhOptions {
  double min_val = -1;
  double max_val = 1;
};

/// `x` limited to the range from `min_val` to `max_val`.
STRIDA_API Array hardtanh(const Array& x, const HardtanhOptions& options = {});

struct HardsigmoidOptions {
  double slope = 1.0 / 6;
};

/// `slope * x + 1 / 2`, limited to the range from 0 to 1.
STRIDA_API Array hardsigmoid(const Array& x, const HardsigmoidOptions& options = {});

struct ScaledTanhOptions {
  double a = 1;
  double b = 1;
};

/// `a * tanh(b * x)`.
STRIDA_API Array scaled_tanh(const Array& x, const ScaledTanhOptions& options = {});
/// A rational function that is close to `1.7159 * tanh(2 * x / 3)`.
STRIDA_API Array rational_tanh(const Array& x);
/// `max(tanh(x), 0)`.
STRIDA_API Array rectified_tanh(const Array& x);

struct SoftmaxOptions {
  /// `std::nullopt` means every axis.
  Axes axis = -1;
};

/// `exp(x)` divided by its sum along `axis`. A slice whose largest element is not finite gives NaN throughout.
STRIDA_API Array softmax(const Array& x, const SoftmaxOptions& options = {});
/// `log(softmax(x))`, which stays finite where `softmax` rounds to zero.
STRIDA_API Array log_softmax(const Array& x, const SoftmaxOptions& options = {});

/// What becomes of the losses of single elements.
enum class LossReduction : std::uint8_t { None, Mean, Sum };

struct PoissonLossOptions {
  /// Whether the input is the logarithm of the rate, and not the rate.
  bool log_input = true;
  /// Whether Stirling's formula for `log(target!)` is added, where the target is above 1.
  bool full = false;
  /// Added to a rate before its logarithm is taken.
  double eps = 1e-8;
  LossReduction reduction = LossReduction::Mean;
};

/// The negative log-likelihood of Poisson counts: `rate - target * log(rate)`.
STRIDA_API Array poisson_nll_loss(const Array& input, const Array& target, const PoissonLossOptions& options = {});

}  // namespace strida::nn

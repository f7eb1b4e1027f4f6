// The activation functions, which `strida.nn` exports.
#include "strida/nn.hpp"

#include "define.hpp"
#include "parts.hpp"
#include "words.hpp"

namespace strida::python {
namespace {

template <Array (*function)(const Array&)>
void define_plain(nb::module_& module, const char* name, const char* doc) {
  define(module, name, doc, [](const Array& x) { return computed(function(x)); }, "input"_a);
}

template <Array (*function)(const Array&, const nn::SoftmaxOptions&)>
void define_along_axis(nb::module_& module, const char* name, const char* doc) {
  define(
      module, name, doc, [](const Array& x, const std::optional<Dims>& axis) { return computed(function(x, {axis})); },
      "input"_a, "axis"_a.none() = -1);
}

template <Array (*function)(const Array&, const nn::ReluOptions&)>
void define_rectifier(nb::module_& module, const char* name, const char* doc) {
  define(
      module, name, doc, [](const Array& x, double cutoff) { return computed(function(x, {cutoff})); }, "input"_a,
      nb::kw_only(), "cutoff"_a = 0.0);
}

}  // namespace

void bind_nn(nb::module_& parent) {
  nb::module_ module = parent.def_submodule("_nn");
  bind_convolution(module);
  bind_layers(module);
  define_rectifier<nn::relu>(module, "relu", "`max(input, cutoff)`, in the dtype of `input`.");
  define_rectifier<nn::relu6>(module, "relu6", "`min(max(input, cutoff), 6)`, in the dtype of `input`.");
  define_plain<nn::selu>(module, "selu",
                         "`elu` with the alpha and the scale that keep a mean of 0 and a variance of 1.");
  define_plain<nn::sigmoid>(module, "sigmoid", "The logistic function, `1 / (1 + exp(-input))`.");
  define_plain<nn::logsigmoid>(module, "logsigmoid", "`log(sigmoid(input))`.");
  define_plain<nn::silu>(module, "silu", "`input * sigmoid(input)`.");
  define_plain<nn::softsign>(module, "softsign", "`input / (1 + abs(input))`.");
  define_plain<nn::mish>(module, "mish", "`input * tanh(softplus(input))`.");
  define_plain<nn::rational_tanh>(module, "rational_tanh",
                                  "A rational function that is close to `1.7159 * tanh(2 * input / 3)`.");
  define_plain<nn::rectified_tanh>(module, "rectified_tanh", "`max(tanh(input), 0)`.");
  define(
      module, "hardsigmoid", "`slope * input + 1 / 2`, limited to the range from 0 to 1.",
      [](const Array& x, double slope) { return computed(nn::hardsigmoid(x, {slope})); }, "input"_a, nb::kw_only(),
      "slope"_a = 1.0 / 6);
  define(
      module, "scaled_tanh", "`a * tanh(b * input)`.",
      [](const Array& x, double a, double b) { return computed(nn::scaled_tanh(x, {a, b})); }, "input"_a, "a"_a = 1.0,
      "b"_a = 1.0);
  define(
      module, "gelu", "`input * ndtr(input)`, where `approximate` may put 'tanh' or 'sigmoid' in the place of `ndtr`.",
      [](const Array& x, const std::string& approximate) {
        return computed(nn::gelu(x, {choose<nn::GeluApproximation>("gelu", approximate, {"none", "tanh", "sigmoid"})}));
      },
      "input"_a, "approximate"_a = "none");
  define(
      module, "poisson_nll_loss", "The negative log-likelihood of Poisson counts: `rate - target * log(rate)`.",
      [](const Array& x, const Array& target, bool log_input, bool full, double eps, const std::string& reduction) {
        const auto kind = choose<nn::LossReduction>("poisson_nll_loss", reduction, {"none", "mean", "sum"});
        return computed(nn::poisson_nll_loss(x, target, {log_input, full, eps, kind}));
      },
      "input"_a, "target"_a, "log_input"_a = true, "full"_a = false, nb::kw_only(), "eps"_a = 1e-8,
      "reduction"_a = "mean");
  define(
      module, "leaky_relu", "`input` where it is positive, and `negative_slope * input` elsewhere.",
      [](const Array& x, double negative_slope) { return computed(nn::leaky_relu(x, {negative_slope})); }, "input"_a,
      "negative_slope"_a = 0.01);
  define(
      module, "elu", "`input` where it is positive, and `alpha * (exp(input) - 1)` elsewhere.",
      [](const Array& x, double alpha) { return computed(nn::elu(x, {alpha})); }, "input"_a, "alpha"_a = 1.0);
  define(
      module, "softplus", "`log(1 + exp(beta * input)) / beta`, or `input` where `beta * input` is above `threshold`.",
      [](const Array& x, double beta, double threshold) { return computed(nn::softplus(x, {beta, threshold})); },
      "input"_a, "beta"_a = 1.0, "threshold"_a = 20.0);
  define(
      module, "hardtanh", "`input` limited to the range from `min_val` to `max_val`.",
      [](const Array& x, double min_val, double max_val) { return computed(nn::hardtanh(x, {min_val, max_val})); },
      "input"_a, "min_val"_a = -1.0, "max_val"_a = 1.0);
  define_along_axis<nn::softmax>(module, "softmax", "`exp(input)` divided by its sum along `axis`.");
  define_along_axis<nn::log_softmax>(module, "log_softmax",
                                     "`log(softmax(input))`, which stays finite where `softmax` rounds to zero.");
}

}  // namespace strida::python

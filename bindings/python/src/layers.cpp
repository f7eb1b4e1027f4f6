// The layers that `strida.nn` exports, other than convolutions and activations.
#include "strida/layers.hpp"

#include <nanobind/stl/tuple.h>

#include <tuple>

#include "define.hpp"
#include "parts.hpp"
#include "strida/random.hpp"
#include "words.hpp"

namespace strida::python {
namespace {

using Out = std::optional<Held>;
using MaybeArray = std::optional<Array>;
using MaybeDims = std::optional<Dims>;

Boxed result(Array array, const Out& out) { return computed(std::move(array), out, Casting::SameKind); }
MaybeArray written(const Out& held) { return held ? MaybeArray(held->array()) : std::nullopt; }
std::tuple<Array, Array, Array> as_tuple(const nn::NormGradients& by) { return {by.x, by.gamma, by.beta}; }
auto absent(const char* name) { return nb::arg(name).none() = nb::none(); }

/// Raises what writing floating-point values with the shape and device of `x` would.
void check_out(const Held& out, const Array& x) {
  const Array& array = out.array();
  if (array.shape() != x.shape() || array.device() != x.device() || !array.is_writable() ||
      !can_cast(float64, array.dtype(), Casting::SameKind)) {
    result(x.astype(float64), out);
  }
}

void bind_normalization(nb::module_& module) {
  define(
      module, "batch_norm",
      "`gamma * (x - mean) / sqrt(var + eps) + beta`, with the statistics of `x` over `axis`, by default all but axis "
      "1. It updates the running statistics in place, and overwrites `mean` and `inv_std`.",
      [](const Array& x, const Array& gamma, const Array& beta, const Out& running_mean, const Out& running_var,
         const Out& mean, const Out& inv_std, double eps, double decay, const MaybeDims& axis, const Out& out) {
        // A refused `out` must leave the statistics as they were.
        if (out) check_out(*out, x);
        return result(nn::batch_norm(x, gamma, beta,
                                     {written(running_mean), written(running_var), written(mean), written(inv_std), eps,
                                      decay, axis}),
                      out);
      },
      "x"_a, "gamma"_a, "beta"_a, absent("running_mean"), absent("running_var"), absent("mean"), absent("inv_std"),
      "eps"_a = 2e-5, "decay"_a = 0.9, absent("axis"), nb::kw_only(), absent("out"));
  define(
      module, "batch_norm_backward",
      "The gradients of `batch_norm` by `x`, `gamma` and `beta`. `mean` and `inv_std` are what it wrote for this "
      "`x`, and are computed again if absent.",
      [](const Array& x, const Array& gamma, const Array& gy, const MaybeArray& mean, const MaybeArray& inv_std,
         double eps,
         const MaybeDims& axis) { return as_tuple(nn::batch_norm_backward(x, gamma, gy, {mean, inv_std, eps, axis})); },
      "x"_a, "gamma"_a, "gy"_a, absent("mean"), absent("inv_std"), "eps"_a = 2e-5, absent("axis"));
  define(
      module, "fixed_batch_norm", "`batch_norm` with the given statistics, for inference.",
      [](const Array& x, const Array& gamma, const Array& beta, const Array& mean, const Array& var, double eps,
         const MaybeDims& axis,
         const Out& out) { return result(nn::fixed_batch_norm(x, gamma, beta, mean, var, {eps, axis}), out); },
      "x"_a, "gamma"_a, "beta"_a, "mean"_a, "var"_a, "eps"_a = 2e-5, absent("axis"), nb::kw_only(), absent("out"));
  define(
      module, "layer_norm",
      "`gamma * (x - mean) / sqrt(var + eps) + beta`, with the statistics of each slice along `axis`.",
      [](const Array& x, const MaybeArray& gamma, const MaybeArray& beta, double eps, const MaybeDims& axis,
         const Out& out) { return result(nn::layer_norm(x, {gamma, beta, eps, axis}), out); },
      "x"_a, absent("gamma"), absent("beta"), "eps"_a = 1e-5, "axis"_a.none() = -1, nb::kw_only(), absent("out"));
  define(
      module, "layer_norm_backward",
      "The gradients of `layer_norm` by `x`, `gamma` and `beta`. `gamma` may be None, as there.",
      [](const Array& x, const MaybeArray& gamma, const Array& gy, double eps, const MaybeDims& axis) {
        return as_tuple(nn::layer_norm_backward(x, gy, {gamma, eps, axis}));
      },
      "x"_a, "gamma"_a.none(), "gy"_a, "eps"_a = 1e-5, "axis"_a.none() = -1);
}

void bind_pooling(nb::module_& module) {
  define(
      module, "max_pool",
      "The largest element of each window of (batch, channels, d1...dk). The stride is by default the kernel.",
      [](const Array& x, const Dims& kernel, const MaybeDims& stride, const Dims& padding, const Dims& dilation,
         const Out& out) { return result(nn::max_pool(x, kernel, {stride, padding, dilation}), out); },
      "x"_a, "kernel"_a, absent("stride"), "padding"_a = 0, "dilation"_a = 1, nb::kw_only(), absent("out"));
  define(
      module, "max_pool_backward",
      "The gradient of `max_pool`, whose result was `y`. A window's goes to its first largest element, or first NaN.",
      [](const Array& x, const Array& y, const Array& gy, const Dims& kernel, const MaybeDims& stride,
         const Dims& padding, const Dims& dilation,
         const Out& out) { return result(nn::max_pool_backward(x, y, gy, kernel, {stride, padding, dilation}), out); },
      "x"_a, "y"_a, "gy"_a, "kernel"_a, absent("stride"), "padding"_a = 0, "dilation"_a = 1, nb::kw_only(),
      absent("out"));
  define(
      module, "avg_pool", "The mean of each window of (batch, channels, d1...dk). The stride is by default the kernel.",
      [](const Array& x, const Dims& kernel, const MaybeDims& stride, const Dims& padding, bool counts_padding,
         const Out& out) { return result(nn::avg_pool(x, kernel, {stride, padding, counts_padding}), out); },
      "x"_a, "kernel"_a, absent("stride"), "padding"_a = 0, nb::kw_only(), "count_include_pad"_a = false,
      absent("out"));
  define(
      module, "avg_pool_backward", "The gradient of `avg_pool`, whose result was `y`.",
      [](const Array& x, const Array& y, const Array& gy, const Dims& kernel, const MaybeDims& stride,
         const Dims& padding, bool counts_padding, const Out& out) {
        return result(nn::avg_pool_backward(x, y, gy, kernel, {stride, padding, counts_padding}), out);
      },
      "x"_a, "y"_a, "gy"_a, "kernel"_a, absent("stride"), "padding"_a = 0, nb::kw_only(), "count_include_pad"_a = false,
      absent("out"));
  define(
      module, "unfold", "Each window as a column: (batch, channels * elements of the kernel, windows).",
      [](const Array& x, const Dims& kernel, const Dims& stride, const Dims& padding, const Dims& dilation,
         const Out& out) { return result(nn::unfold(x, kernel, {stride, padding, dilation}), out); },
      "x"_a, "kernel"_a, "stride"_a = 1, "padding"_a = 0, "dilation"_a = 1, nb::kw_only(), absent("out"));
  define(
      module, "fold", "The adjoint of `unfold`: it adds the columns into images with the spatial lengths `out_size`.",
      [](const Array& columns, const Dims& out_size, const Dims& kernel, const Dims& stride, const Dims& padding,
         const Dims& dilation,
         const Out& out) { return result(nn::fold(columns, out_size, kernel, {stride, padding, dilation}), out); },
      "columns"_a, "out_size"_a, "kernel"_a, "stride"_a = 1, "padding"_a = 0, "dilation"_a = 1, nb::kw_only(),
      absent("out"));
}

template <Array (*function)(const Array&, const Array&, const nn::SoftmaxOptions&)>
void define_softmax_backward(nb::module_& module, const char* name, const char* doc) {
  define(
      module, name, doc,
      [](const Array& y, const Array& gy, const MaybeDims& axis, const Out& out) {
        return result(function(y, gy, {axis}), out);
      },
      "y"_a, "gy"_a, "axis"_a.none() = -1, nb::kw_only(), absent("out"));
}

/// The target of a loss. Labels that are not a Strida array stay on the CPU, where checking them waits for nothing.
struct Target {
  Array array;
};

/// A `strida.random.Generator`, where None is the one that the functions of that module share.
struct Source {
  nb::object generator;
};

}  // namespace

template <>
struct Parameter<Target> {
  static constexpr auto name = Parameter<Array>::name;
  static Target convert(const Call& call, nb::handle object) {
    if (is_array(object)) return {unbox(object)};
    const Array array = to_array(call, object, {});
    return {is_integer(array.dtype()) ? array : asarray(array, {.device = call.device()})};
  }
};

template <>
struct Parameter<Source> {
  static constexpr auto name = const_name("Generator");
  static Source convert(const Call& call, nb::handle object) {
    if (object.is_none()) return {nb::module_::import_("strida.random").attr("_shared")};
    if (!nb::isinstance<random::Generator>(object)) reject(call.name, "a strida.random.Generator", object);
    return {nb::borrow(object)};
  }
};

void bind_layers(nb::module_& module) {
  bind_normalization(module);
  bind_pooling(module);
  define_softmax_backward<nn::softmax_backward>(module, "softmax_backward",
                                                "The gradient of `softmax`, whose result was `y`.");
  define_softmax_backward<nn::log_softmax_backward>(module, "log_softmax_backward",
                                                    "The gradient of `log_softmax`, whose result was `y`.");
  define(
      module, "cross_entropy",
      "`-sum(target * log_softmax(input))` over axis 1, for integer labels or probabilities. Checking labels that are "
      "on a GPU waits for it; with `check_labels=False`, one that is out of range makes the loss NaN instead.",
      [](const Array& input, const Target& target, const MaybeArray& weight, std::int64_t ignore_index,
         const std::string& reduction, double label_smoothing, bool check_labels, const Out& out) {
        const auto kind = choose<nn::LossReduction>("cross_entropy", reduction, {"none", "mean", "sum"});
        return result(
            nn::cross_entropy(input, target.array, {weight, ignore_index, kind, label_smoothing, check_labels}), out);
      },
      "input"_a, "target"_a, absent("weight"), nb::kw_only(), "ignore_index"_a = -100, "reduction"_a = "mean",
      "label_smoothing"_a = 0.0, "check_labels"_a = true, absent("out"));
  define(
      module, "dropout",
      "Sets each element to zero with the chance `p`, and divides the others by `1 - p`. Without a `generator` it "
      "draws "
      "from the one that `strida.random.seed` seeds.",
      [](const Array& x, double p, bool training, const Source& source, const Out& out) {
        return result(nn::dropout(x, nb::cast<random::Generator&>(source.generator), {p, training}), out);
      },
      "input"_a, "p"_a = 0.5, "training"_a = true, nb::kw_only(), absent("generator"), absent("out"));
}

}  // namespace strida::python

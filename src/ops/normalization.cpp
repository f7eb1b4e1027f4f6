// Batch and layer normalisation, which differ only in the axes that their parameters lie along.
#include <algorithm>
#include <array>

#include "engine/engine.hpp"
#include "engine/tracing.hpp"
#include "ops/layering.hpp"
#include "strida/control.hpp"
#include "strida/layers.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/reductions.hpp"

namespace strida::nn {

using namespace ops;
using tracing::Backward;
using tracing::Step;

namespace {

/// Some axes of an array. What lies along them alone is computed with the array's rank, and length one elsewhere.
struct Along {
  Shape whole;
  AxisMask axes = 0;

  Shape shape(bool keeps_rank = true) const {
    Shape result;
    for (std::size_t axis = 0; axis < whole.size(); ++axis) {
      if (keeps_rank || has_axis(axes, axis)) result.push_back(has_axis(axes, axis) ? whole[axis] : 1);
    }
    return result;
  }
  Along others() const { return {whole, ~axes}; }
  Dims list() const {
    Dims result;
    for (std::size_t axis = 0; axis < whole.size(); ++axis) {
      if (has_axis(axes, axis)) result.push_back(static_cast<std::int64_t>(axis));
    }
    return result;
  }
  std::int64_t count() const { return element_count(shape()); }
  Array sum(const Array& x) const { return strida::sum(x, {.axis = list(), .keepdims = true}); }
  /// A product, unlike a quotient, is cheap enough to repeat wherever the result is broadcast.
  Array mean_from(const Array& total) const { return total * (1.0 / static_cast<double>(count())); }

  void check(std::string_view name, std::string_view what, const Array& array) const {
    if (array.shape() != shape(false) && array.shape() != shape()) {
      fail<ValueError>("{}: x has shape {}, so {} needs shape {}, but has shape {}", name, whole, what, shape(false),
                       array.shape());
    }
  }
};

/// Checks and converts the arguments of one call.
class Arguments {
 public:
  Arguments(std::string_view name, const Precision& precision, Along along, double eps)
      : name_(name), precision_(precision), along_(std::move(along)) {
    if (!(eps >= 0)) fail<ValueError>("{}: eps must not be negative, but is {}", name, eps);
  }

  Array parameter(std::string_view what, const Array& array) const {
    along_.check(name_, what, array);
    return reshape(precision_.working(array), along_.shape());
  }

  void check_output(std::string_view what, const std::optional<Array>& array, Device device) const {
    if (!array) return;
    along_.check(name_, what, *array);
    check_same_device(name_, device, array->device());
    check_writable(name_, *array);
    if (!is_floating(array->dtype())) {
      fail<TypeError>("{}: {} needs a floating-point dtype, but has {}", name_, what, array->dtype());
    }
  }

 private:
  std::string_view name_;
  const Precision& precision_;
  Along along_;
};

Along batch_axes(std::string_view name, const Array& x, const Axes& axis) {
  if (axis.has_value()) return {x.shape(), axis_mask(name, axis, x.shape().size())};
  if (x.ndim() < 2) fail<ValueError>("{}: x needs a batch axis and a channel axis, but has shape {}", name, x.shape());
  return {x.shape(), ~axis_bit(1)};
}

struct Statistics {
  Array mean;
  Array inv_std;
};

Array mean_of(const Array& x, const Along& reduced) { return mean(x, {.axis = reduced.list(), .keepdims = true}); }
Array variance_of(const Array& x, const Along& reduced) { return var(x, {.axis = reduced.list(), .keepdims = true}); }
Array inverse_deviation(const Array& variance, double eps) { return 1 / sqrt(variance + eps); }
Array standardized(const Array& x, const Statistics& statistics) { return (x - statistics.mean) * statistics.inv_std; }

/// Statistics of `x` that were found off the tape, with their derivatives by `x`. Second derivatives need those.
Statistics tied_to(const Array& x, const Along& reduced, const Statistics& statistics) {
  Step step("the statistics of a normalisation", {x});
  if (!step) return statistics;
  std::array<Array, 2> results = {engine::copy_like(statistics.mean), engine::copy_like(statistics.inv_std)};
  step.finish(results, {&x, 1}, true, [reduced](Backward& pass) {
    const Statistics saved = {pass.saved(1), pass.saved(2)};
    const Array through_deviation = pass.gradient(1) * square(saved.inv_std) * standardized(pass.saved(0), saved);
    pass.give(0, reduced.mean_from(pass.gradient(0) - through_deviation));
  });
  return {results[0], results[1]};
}

/// The statistics are reduced over `reduced`, and the parameters lie along `parameters`.
struct Normalization {
  Along reduced;
  Along parameters;

  NormGradients gradients(const Array& x, const Array& gamma, const Array& gy, const Statistics& given) const {
    const Statistics statistics = tied_to(x, reduced, given);
    const auto& [mean, inv_std] = statistics;
    const Array by_beta = parameters.others().sum(gy);
    // Where gamma is constant over each slice, three sums do. `x - mean` is repeated so that it is never stored.
    if (parameters.axes == ~reduced.axes && x.size() > 0) {
      // The mean's rounding error is in every term, and would add up. This is zero but for that error.
      const Array drift = reduced.mean_from(by_beta) * reduced.sum(x - mean);
      const Array by_gamma = (reduced.sum(gy * (x - mean)) - drift) * inv_std;
      const Array slope = reduced.mean_from(by_gamma) * inv_std;
      return {(gy - reduced.mean_from(by_beta) - (x - mean) * slope) * (gamma * inv_std), by_gamma, by_beta};
    }
    const Array unit = standardized(x, statistics);
    const Array scaled = gy * gamma;
    const Array along_unit = unit * reduced.mean_from(reduced.sum(scaled * unit));
    return {(scaled - reduced.mean_from(reduced.sum(scaled)) - along_unit) * inv_std,
            parameters.others().sum(gy * standardized(x, statistics)), by_beta};
  }

  /// The step's inputs are `x`, gamma and beta.
  Array record(Step& step, const Array& y, const Array& x, const Array& gamma, const Statistics& statistics) const {
    return step.record(y, {x, gamma, statistics.mean, statistics.inv_std}, [*this](Backward& pass) {
      const NormGradients by = gradients(pass.saved(0), pass.saved(1), pass.gradient(), {pass.saved(2), pass.saved(3)});
      pass.give(0, by.x);
      pass.give(1, by.gamma);
      pass.give(2, by.beta);
    });
  }
};

Statistics untraced_statistics(const Array& x, const Along& reduced, double eps, const std::optional<Array>& mean = {},
                               const std::optional<Array>& inv_std = {}) {
  const tracing::Pause pause;
  return {mean ? *mean : mean_of(x, reduced), inv_std ? *inv_std : inverse_deviation(variance_of(x, reduced), eps)};
}

NormGradients as_results(const Precision& precision, const NormGradients& by, const Shape& parameter_shape) {
  return {precision.result(by.x), reshape(precision.result(by.gamma), parameter_shape),
          reshape(precision.result(by.beta), parameter_shape)};
}

void overwrite(const Array& destination, const Array& values) {
  engine::write(destination, reshape(convert("batch_norm", values, destination.dtype()), destination.shape()));
}

void update_running(const Array& running, const Array& batch, double decay, double correction) {
  tracing::Pause pause;
  const Array before = convert("batch_norm", running, accumulator(running.dtype()));
  const Array after = decay * before + (1 - decay) * correction * reshape(batch, running.shape());
  pause.end();
  overwrite(running, after);
}

Array constant(double value, const Array& like) {
  return engine::fill({}, {}, Scalar(value).astype(like.dtype()), like.device());
}

}  // namespace

Array batch_norm(const Array& x, const Array& gamma, const Array& beta, const BatchNormOptions& options) {
  const std::string_view name = "batch_norm";
  const Precision precision(name, x, gamma, beta);
  const Along reduced = batch_axes(name, x, options.axis);
  const Arguments arguments(name, precision, reduced.others(), options.eps);
  const Array scale = arguments.parameter("gamma", gamma);
  const Array shift = arguments.parameter("beta", beta);
  arguments.check_output("running_mean", options.running_mean, x.device());
  arguments.check_output("running_var", options.running_var, x.device());
  arguments.check_output("mean", options.mean, x.device());
  arguments.check_output("inv_std", options.inv_std, x.device());
  if (!(options.decay >= 0 && options.decay <= 1)) {
    fail<ValueError>("batch_norm: decay must be from 0 to 1, but is {}", options.decay);
  }

  const Array values = precision.working(x);
  Step step(name, {values, scale, shift});
  const Array variance = variance_of(values, reduced);
  const Statistics statistics = {mean_of(values, reduced), inverse_deviation(variance, options.eps)};
  const Array factor = scale * statistics.inv_std;
  // The small arrays go first. Still pending, an optimiser's update would make `y` look long enough to be worth
  // storing.
  if (step || options.running_mean || options.running_var) {
    eval(statistics.mean, variance, statistics.inv_std, factor, shift);
  }
  const Array y = Normalization{reduced, reduced.others()}.record(step, (values - statistics.mean) * factor + shift,
                                                                  values, scale, statistics);

  if (const auto count = static_cast<double>(reduced.count()); count > 0) {
    if (options.running_mean) update_running(*options.running_mean, statistics.mean, options.decay, 1);
    if (options.running_var) {
      update_running(*options.running_var, variance, options.decay, count / std::max(count - 1, 1.0));
    }
  }
  if (options.mean) overwrite(*options.mean, statistics.mean);
  if (options.inv_std) overwrite(*options.inv_std, statistics.inv_std);
  return precision.result(y);
}

NormGradients batch_norm_backward(const Array& x, const Array& gamma, const Array& gy,
                                  const BatchNormBackwardOptions& options) {
  const std::string_view name = "batch_norm_backward";
  const Precision precision(name, x, gamma, gy);
  const Along reduced = batch_axes(name, x, options.axis);
  const Arguments arguments(name, precision, reduced.others(), options.eps);
  check_has_shape(name, "gy", gy, x.shape());
  const auto given = [&](std::string_view what, const std::optional<Array>& array) {
    return array ? std::optional(arguments.parameter(what, *array)) : std::nullopt;
  };
  const Array values = precision.working(x);
  const Statistics statistics =
      untraced_statistics(values, reduced, options.eps, given("mean", options.mean), given("inv_std", options.inv_std));
  const Normalization normalization{reduced, reduced.others()};
  return as_results(
      precision,
      normalization.gradients(values, arguments.parameter("gamma", gamma), precision.working(gy), statistics),
      gamma.shape());
}

Array fixed_batch_norm(const Array& x, const Array& gamma, const Array& beta, const Array& mean, const Array& var,
                       const FixedBatchNormOptions& options) {
  const std::string_view name = "fixed_batch_norm";
  const Precision precision(name, x, gamma, beta);
  const Arguments arguments(name, precision, batch_axes(name, x, options.axis).others(), options.eps);
  const Array scale =
      arguments.parameter("gamma", gamma) * inverse_deviation(arguments.parameter("var", var), options.eps);
  return precision.result((precision.working(x) - arguments.parameter("mean", mean)) * scale +
                          arguments.parameter("beta", beta));
}

Array layer_norm(const Array& x, const LayerNormOptions& options) {
  const std::string_view name = "layer_norm";
  const Precision precision(name, x, options.gamma, options.beta);
  const Along reduced = {x.shape(), axis_mask(name, options.axis, x.shape().size())};
  const Arguments arguments(name, precision, reduced, options.eps);
  const Array values = precision.working(x);
  const Array scale = options.gamma ? arguments.parameter("gamma", *options.gamma) : constant(1, values);
  const Array shift = options.beta ? arguments.parameter("beta", *options.beta) : constant(0, values);

  Step step(name, {values, scale, shift});
  const Statistics statistics = untraced_statistics(values, reduced, options.eps);
  Array y = standardized(values, statistics);
  if (options.gamma) y = y * scale;
  if (options.beta) y = y + shift;
  return precision.result(Normalization{reduced, reduced}.record(step, y, values, scale, statistics));
}

NormGradients layer_norm_backward(const Array& x, const Array& gy, const LayerNormBackwardOptions& options) {
  const std::string_view name = "layer_norm_backward";
  const Precision precision(name, x, gy, options.gamma);
  const Along reduced = {x.shape(), axis_mask(name, options.axis, x.shape().size())};
  const Arguments arguments(name, precision, reduced, options.eps);
  check_has_shape(name, "gy", gy, x.shape());
  const Array values = precision.working(x);
  const Array scale = options.gamma ? arguments.parameter("gamma", *options.gamma) : constant(1, values);
  const NormGradients by = Normalization{reduced, reduced}.gradients(values, scale, precision.working(gy),
                                                                     untraced_statistics(values, reduced, options.eps));
  return as_results(precision, by, options.gamma ? options.gamma->shape() : reduced.shape(false));
}

}  // namespace strida::nn

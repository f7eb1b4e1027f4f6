// Cross-entropy, and the gradients of softmax. Labels are compared with a range of classes, not gathered, so that the
// loss and its gradient are each one row kernel.
#include <limits>

#include "engine/engine.hpp"
#include "engine/tracing.hpp"
#include "ops/gathering.hpp"
#include "ops/layering.hpp"
#include "strida/conversion.hpp"
#include "strida/layers.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/print.hpp"
#include "strida/reductions.hpp"

namespace strida::nn {

using namespace ops;

namespace {

constexpr std::string_view loss_name = "cross_entropy";
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// The axis of the logits that the classes lie along.
struct Classes {
  std::int64_t axis = 0;
  std::int64_t count = 0;
  /// The logits' shape without that axis.
  Shape samples;

  explicit Classes(const Shape& logits) : axis(logits.size() > 1 ? 1 : 0), count(logits[axis]), samples(logits) {
    samples.erase(samples.begin() + axis);
  }

  /// A vector with a value for each class, as it broadcasts against the logits.
  Array aligned(const Array& values) const {
    Shape shape = Shape::filled(samples.size() + 1, 1);
    shape[axis] = count;
    return reshape(values, shape);
  }
  Array sum(const Array& x) const { return strida::sum(x, {.axis = axis, .keepdims = true}); }
};

/// What a loss is made from.
struct Targets {
  /// The factor of each log-probability.
  Array shares;
  /// What the mean divides by, if that is not the number of samples.
  std::optional<Array> total;
};

Array smoothed(const Array& probabilities, const Classes& classes, double smoothing) {
  if (smoothing == 0) return probabilities;
  return probabilities * (1 - smoothing) + smoothing / static_cast<double>(classes.count);
}

/// Whether an integer dtype has this value.
bool has_value(DType dtype, std::int64_t value) { return fits(Scalar(value), dtype); }

Targets from_labels(const Array& target, const Classes& classes, const std::optional<Array>& weight,
                    const Array& logits, const CrossEntropyOptions& options) {
  check_index_device(loss_name, logits.device(), target);
  const DType dtype = logits.dtype();
  const bool may_ignore = has_value(target.dtype(), options.ignore_index);
  const bool may_stray = has_value(target.dtype(), -1) || has_value(target.dtype(), classes.count);
  const auto strays = [&](const Array& labels) {
    return ((labels < 0) | (labels >= classes.count)) & (labels != options.ignore_index);
  };
  if (may_stray && options.check_labels && any(strays(target))) {
    const Scalar label = take_unchecked(ravel(target), argmax(strays(target)), 0).item();
    fail<IndexError>("cross_entropy: label {} is out of bounds for {} classes", to_string(label), classes.count);
  }

  const Array labels = expand_dims(asarray(target, {.device = logits.device()}), classes.axis);
  const Array hits = convert(loss_name, labels, int64) == classes.aligned(engine::iota(classes.count, logits.device()));
  const auto if_counted = [&](const Array& values) {
    return may_ignore ? where(labels != options.ignore_index, values, 0) : values;
  };
  Targets targets = {if_counted(smoothed(hits.astype(dtype), classes, options.label_smoothing)), std::nullopt};
  if (may_stray && !options.check_labels) {
    targets.shares = where(strays(labels), not_a_number, targets.shares);
  }
  if (options.reduction != LossReduction::Mean) return targets;
  if (weight) {
    targets.total = sum(if_counted(where(hits, *weight, 0)));
  } else if (may_ignore) {
    targets.total = sum((labels != options.ignore_index).astype(dtype));
  }
  return targets;
}

/// A class with no share adds nothing, even if its logit is minus infinity.
Array losses_of(const Array& logits, const Array& shares, const Classes& classes) {
  tracing::Step step(loss_name, {logits, shares});
  const Array terms = where(shares == 0, 0, shares * -log_softmax(logits, {.axis = classes.axis}));
  return step.record(classes.sum(terms), {logits, shares}, [classes](tracing::Backward& pass) {
    const SoftmaxOptions along = {.axis = classes.axis};
    if (pass.needs(0)) {
      const Array factors = pass.saved(1);
      pass.give(0, pass.gradient() * (softmax(pass.saved(0), along) * classes.sum(factors) - factors));
    }
    if (pass.needs(1)) pass.give(1, pass.gradient() * -log_softmax(pass.saved(0), along));
  });
}

template <class Formula>
Array softmax_gradient(std::string_view name, const Array& y, const Array& gy, const Axes& axis, Formula formula) try {
  const Precision precision(name, y, gy);
  check_has_shape(name, "gy", gy, y.shape());
  return precision.result(formula(precision.working(y), precision.working(gy), {.axis = axis, .keepdims = true}));
} catch (...) {
  rethrow_as(name);
}

}  // namespace

Array softmax_backward(const Array& y, const Array& gy, const SoftmaxOptions& options) {
  return softmax_gradient("softmax_backward", y, gy, options.axis,
                          [](const Array& result, const Array& gradient, const SumOptions& along) {
                            return result * (gradient - sum(gradient * result, along));
                          });
}

Array log_softmax_backward(const Array& y, const Array& gy, const SoftmaxOptions& options) {
  return softmax_gradient("log_softmax_backward", y, gy, options.axis,
                          [](const Array& result, const Array& gradient, const SumOptions& along) {
                            return gradient - exp(result) * sum(gradient, along);
                          });
}

Array cross_entropy(const Array& input, const Array& target, const CrossEntropyOptions& options) {
  const bool has_labels = is_exact(target.dtype());
  const Precision precision(loss_name, input, has_labels ? input : target);
  if (input.ndim() == 0) fail<ValueError>("cross_entropy: the input needs an axis of classes, but has shape ()");
  if (target.dtype() == bool_) fail<TypeError>("cross_entropy: needs integer labels or probabilities, but got bool");
  const Classes classes(input.shape());
  if (target.shape() != (has_labels ? classes.samples : input.shape())) {
    fail<ValueError>(
        "cross_entropy: an input of shape {} needs integer labels of shape {} or probabilities of its own shape, but "
        "the target is {} of shape {}",
        input.shape(), classes.samples, target.dtype(), target.shape());
  }
  if (!(options.label_smoothing >= 0 && options.label_smoothing <= 1)) {
    fail<ValueError>("cross_entropy: label_smoothing must be from 0 to 1, but is {}", options.label_smoothing);
  }
  std::optional<Array> weight;
  if (options.weight) {
    check_has_shape(loss_name, "weight", *options.weight, classes.count);
    weight = classes.aligned(precision.working(*options.weight));
  }

  const Array logits = precision.working(input);
  const auto [shares, total] =
      has_labels ? from_labels(target, classes, weight, logits, options)
                 : Targets{smoothed(precision.working(target), classes, options.label_smoothing), std::nullopt};
  const Array losses = losses_of(logits, weight ? shares * *weight : shares, classes);
  if (options.reduction == LossReduction::None) return precision.result(reshape(losses, classes.samples));
  if (options.reduction == LossReduction::Sum) return precision.result(sum(losses));
  if (!total) return precision.result(mean(losses));
  // With every label ignored the mean is NaN, but its gradient is zero, so that such a batch spoils no parameter.
  const Array is_empty = *total == 0;
  return precision.result(where(is_empty, not_a_number, sum(losses) / where(is_empty, 1, *total)));
}

}  // namespace strida::nn

// Statistics that are a little arithmetic around reductions, or for covariance around one matrix product.
#include "strida/statistics.hpp"

#include <algorithm>
#include <array>

#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/gradients/recording.hpp"
#include "ops/weights.hpp"
#include "strida/arranging.hpp"
#include "strida/conversion.hpp"
#include "strida/creation.hpp"
#include "strida/diagonals.hpp"
#include "strida/indexing.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/products.hpp"

namespace strida {

using namespace ops;

namespace {

/// A matrix with one variable in each row.
Array as_variables(const Array& x, bool transposes) {
  if (x.ndim() > 2) fail<ValueError>("cov: needs at most two axes, got shape {}", x.shape());
  return transposes ? atleast_2d(x).T() : atleast_2d(x);
}

Array observation_weights(std::string_view what, const Array& given, const Array& variables) {
  if (given.shape() != Shape(variables.shape(1))) {
    fail<ValueError>("cov: {} of shape {} do not match {} observations", what, given.shape(), variables.shape(1));
  }
  Array weights = asarray(given, {.dtype = float64});
  if (any(weights < 0).item<bool>()) fail<ValueError>("cov: {} must not be negative", what);
  return weights;
}

Array weighted_covariance(const Array& variables, const CovarianceOptions& options) {
  Array weights = ones(variables.shape(1), {.device = variables.device()});
  if (options.fweights) {
    if (!is_exact(options.fweights->dtype()) && any(*options.fweights != rint(*options.fweights)).item<bool>()) {
      fail<TypeError>("cov: fweights must be whole numbers");
    }
    weights = observation_weights("fweights", *options.fweights, variables);
  }
  if (options.aweights) weights = weights * observation_weights("aweights", *options.aweights, variables);
  const Array total = sum(weights);
  if (total == 0) fail<ZeroDivisionError>("cov: the weights sum to zero");
  const Array lost =
      options.aweights ? sum(weights * asarray(*options.aweights, {.dtype = float64})) / total : ones_like(total);
  const Array centred = variables - sum(variables * weights, {.axis = 1, .keepdims = true}) / total;
  return matmul(centred, adjoint(centred * weights)) / maximum(total - options.correction * lost, 0);
}

}  // namespace

Array ptp(const Array& x, const ReduceOptions& options) try { return max(x, options) - min(x, options); } catch (...) {
  rethrow_as("ptp");
}

Array count_nonzero(const Array& x, const ReduceOptions& options) try {
  return sum(asarray(x, {.dtype = bool_}), {.axis = options.axis, .keepdims = options.keepdims});
} catch (...) {
  rethrow_as("count_nonzero");
}

WeightedAverage average_with_weight(const Array& x, const AverageOptions& options) try {
  if (!options.weights) {
    const Array result = mean(x, {.axis = options.axis, .keepdims = options.keepdims});
    return {result, full_like(result, x.size() / std::max<std::int64_t>(result.size(), 1))};
  }
  check_same_device("average", x.device(), options.weights->device());
  const DType dtype = promote_types(inexact(x.dtype()), options.weights->dtype());
  const SumOptions summing = {options.axis, accumulator(dtype), options.keepdims};
  const Array weights =
      asarray(aligned_weights("average", x, *options.weights, options.axis), {.dtype = summing.dtype});
  const Array total = sum(weights, summing);
  if (!all(total).item<bool>()) fail<ZeroDivisionError>("average: the weights sum to zero");
  const Array result = asarray(sum(x * weights, summing) / total, {.dtype = dtype});
  return {result, full_like(result, total)};
} catch (...) {
  rethrow_as("average");
}

Array average(const Array& x, const AverageOptions& options) { return average_with_weight(x, options).average; }

Array cov(const Array& x, const CovarianceOptions& options) try {
  const DType given = options.y ? promote_types(x.dtype(), options.y->dtype()) : x.dtype();
  const DType dtype = options.dtype.value_or(promote_types(given, float64));
  if (is_exact(dtype)) fail<TypeError>("cov: {} cannot hold a covariance", dtype);
  Array variables = asarray(as_variables(x, !options.rowvar && x.ndim() == 2), {.dtype = accumulator(dtype)});
  if (variables.shape(0) == 0) return empty({0, 0}, {.device = x.device()});
  if (options.y) {
    const Array more = as_variables(*options.y, !options.rowvar && atleast_2d(*options.y).shape(0) != 1);
    variables = concat({variables, asarray(more, {.dtype = variables.dtype()})});
  }
  if (options.fweights || options.aweights) return squeeze(weighted_covariance(variables, options));
  const Array centred = variables - mean(variables, {.axis = 1, .keepdims = true});
  const double divisor = std::max(static_cast<double>(variables.shape(1)) - options.correction, 0.0);
  return squeeze(asarray(matmul(centred, adjoint(centred)) / divisor, {.dtype = dtype}));
} catch (...) {
  rethrow_as("cov");
}

Array corrcoef(const Array& x, const CorrelationOptions& options) try {
  const Array covariance = cov(x, {.y = options.y, .rowvar = options.rowvar, .dtype = options.dtype});
  if (covariance.ndim() == 0) return divide(covariance, covariance);  // One, or NaN if nothing varies.
  const Array deviations = sqrt(real(diagonal(covariance)));
  Array result = covariance / deviations(whole, newaxis) / deviations;
  // Rounding can carry a coefficient just beyond one.
  if (!is_complex(result.dtype())) return gradients::clip_rounding(result, -1, 1);
  for (const Array& part : {real(result), imag(result)}) copyto(part, clip(part, -1, 1));
  return result;
} catch (...) {
  rethrow_as("corrcoef");
}

}  // namespace strida

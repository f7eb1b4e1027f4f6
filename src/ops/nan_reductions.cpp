// Each replaces NaN by a value that changes nothing. That and the count of other elements fuse into the reduction.
#include "strida/nan_reductions.hpp"

#include <array>
#include <complex>
#include <limits>

#include "engine/engine.hpp"
#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/gradients/formulas.hpp"
#include "ops/masking.hpp"
#include "strida/control.hpp"
#include "strida/conversion.hpp"
#include "strida/operators.hpp"

namespace strida {

using namespace ops;

namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

Array as(const Array& x, DType dtype) { return asarray(x, {.dtype = dtype}); }

DType checked_inexact(std::string_view name, DType dtype) {
  if (is_exact(dtype)) fail<TypeError>("{}: the dtype must be able to hold NaN, which {} cannot", name, dtype);
  return dtype;
}

/// How many elements are not NaN, counted exactly and then given the precision of `dtype`.
Array count_numbers(const Array& x, const Axes& axes, bool keepdims, DType dtype) {
  return as(sum(!isnan(x), {.axis = axes, .keepdims = keepdims}), real_dtype(dtype));
}

Array mean_of_numbers(const Array& x, const Axes& axes, bool keepdims, DType working) {
  return sum(nan_as(x, 0), {axes, working, keepdims}) / count_numbers(x, axes, keepdims, working);
}

Array spread(std::string_view name, const Array& x, const VarianceOptions& options, bool take_root) try {
  if (is_exact(x.dtype())) return take_root ? stddev(x, options) : var(x, options);
  const DType dtype = checked_inexact(name, options.dtype.value_or(real_dtype(x.dtype())));
  const DType precision = accumulator(real_dtype(dtype));
  const DType working = is_complex(x.dtype()) ? promote_types(precision, complex64) : precision;
  // Taking the mean out first keeps the digits that a sum of squares would cancel.
  const Array deviations = where(isnan(x), 0, as(x, working) - mean_of_numbers(x, options.axis, true, working));
  const Array squares = sum(squared_modulus(deviations), {.axis = options.axis, .keepdims = options.keepdims});
  const Array divisor = count_numbers(x, options.axis, options.keepdims, working) - options.correction;
  const Array variance = where(divisor > 0, squares / divisor, not_a_number);
  return as(take_root ? gradients::root(variance) : variance, dtype);
} catch (...) {
  rethrow_as(name);
}

Array extreme(std::string_view name, Array (*reduce)(const Array&, const ReduceOptions&), const Array& x,
              const ReduceOptions& options, double loser) try {
  if (is_exact(x.dtype())) return reduce(x, options);
  const Scalar filler = is_complex(x.dtype()) ? Scalar(std::complex(loser, loser)) : Scalar(loser);
  const Array is_nan = isnan(x);
  return where(all(is_nan, options), not_a_number, reduce(where(is_nan, filler, x), options));
} catch (...) {
  rethrow_as(name);
}

Array position(std::string_view name, Array (*reduce)(const Array&, const ArgReduceOptions&), const Array& x,
               const ArgReduceOptions& options, double loser) try {
  Array positions = reduce(nan_as(x, loser), options);
  if (is_exact(x.dtype())) return positions;
  const Array has_no_number = all(isnan(x), {options.axis, options.keepdims});
  eval(positions, has_no_number);  // Together they read `x` once.
  if (any(has_no_number).item<bool>()) fail<ValueError>("{}: a slice of shape {} holds only NaN", name, x.shape());
  return positions;
} catch (...) {
  rethrow_as(name);
}

}  // namespace

Array nansum(const Array& x, const SumOptions& options) try { return sum(nan_as(x, 0), options); } catch (...) {
  rethrow_as("nansum");
}

Array nanprod(const Array& x, const SumOptions& options) try { return prod(nan_as(x, 1), options); } catch (...) {
  rethrow_as("nanprod");
}

Array nanmean(const Array& x, const SumOptions& options) try {
  if (is_exact(x.dtype())) return mean(x, options);
  const DType dtype = checked_inexact("nanmean", options.dtype.value_or(x.dtype()));
  return as(mean_of_numbers(x, options.axis, options.keepdims, accumulator(dtype)), dtype);
} catch (...) {
  rethrow_as("nanmean");
}

Array nanvar(const Array& x, const VarianceOptions& options) { return spread("nanvar", x, options, false); }
Array nanstd(const Array& x, const VarianceOptions& options) { return spread("nanstd", x, options, true); }

Array nanmin(const Array& x, const ReduceOptions& options) { return extreme("nanmin", min, x, options, infinity); }
Array nanmax(const Array& x, const ReduceOptions& options) { return extreme("nanmax", max, x, options, -infinity); }

Array nanargmin(const Array& x, const ArgReduceOptions& options) {
  return position("nanargmin", argmin, x, options, infinity);
}

Array nanargmax(const Array& x, const ArgReduceOptions& options) {
  return position("nanargmax", argmax, x, options, -infinity);
}

}  // namespace strida

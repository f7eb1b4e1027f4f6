// Each reduction replaces the elements that are left out by a value that changes nothing, which fuses into it.
#include "strida/masked.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>

#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/gradients/formulas.hpp"
#include "ops/masking.hpp"
#include "strida/conversion.hpp"
#include "strida/creation.hpp"
#include "strida/manipulation.hpp"
#include "strida/nan_reductions.hpp"
#include "strida/operators.hpp"

namespace strida {

void ops::check_where(std::string_view name, const Array& where, const Array& x) {
  if (where.dtype() != bool_) fail<TypeError>("{}: where must be bool, but it is {}", name, where.dtype());
  check_same_device(name, x.device(), where.device());
  if (!broadcasts_to(where.shape(), x.shape())) {
    fail<ValueError>("{}: where has shape {}, which does not broadcast to {}", name, where.shape(), x.shape());
  }
}

Array ops::squared_modulus(const Array& x) {
  if (!is_complex(x.dtype())) return square(x);
  return square(deferred_component(Primitive::Real, x)) + square(deferred_component(Primitive::Imag, x));
}

using namespace ops;

namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

using Mask = std::optional<Array>;
using Join = Array (*)(Operand, Operand);
using Extreme = Array (*)(const Array&, const ReduceOptions&);

Array as(const Array& x, DType dtype) { return asarray(x, {.dtype = dtype}); }

Array picked(std::string_view name, const Array& x, const Mask& mask, const Scalar& filler) {
  if (!mask) return x;
  check_where(name, *mask, x);
  return where(*mask, x, filler.astype(x.dtype()));
}

Mask without_nan(std::string_view name, const Array& x, const Mask& mask) {
  if (mask) check_where(name, *mask, x);
  if (is_exact(x.dtype())) return mask;
  return mask ? *mask & !isnan(x) : !isnan(x);
}

/// For a reduction that has an identity.
template <class Options>
Array total(std::string_view name, Array (*reduce)(const Array&, const Options&), Join join, int identity,
            const Array& x, const Options& options, const Terms& terms) try {
  if (!terms.where && !terms.initial) return reduce(x, options);
  Array result = reduce(picked(name, x, terms.where, identity), options);
  return terms.initial ? join(convert_element(name, *terms.initial, result.dtype()), result) : std::move(result);
} catch (...) {
  rethrow_as(name);
}

Array extreme(std::string_view name, Extreme reduce, Join join, const Array& x, const ReduceOptions& options,
              const Terms& terms) try {
  if (!terms.initial) {
    if (terms.where) fail<ValueError>("{}: where needs an initial value, since it may pick no element", name);
    return reduce(x, options);
  }
  const Scalar initial = convert_element(name, *terms.initial, x.dtype());
  const Array values = picked(name, x, terms.where, initial);
  if (x.size() == 0) return full_like(any(x, options), initial, {.dtype = x.dtype()});
  return join(initial, reduce(values, options));
} catch (...) {
  rethrow_as(name);
}

Array extreme_number(std::string_view name, Extreme skipping, Extreme plain, Join join, const Array& x,
                     const ReduceOptions& options, const Terms& terms) {
  if (!terms.initial) return extreme(name, skipping, join, x, options, terms);
  const auto initial = terms.initial->to<std::complex<double>>();
  if ((std::isnan(initial.real()) || std::isnan(initial.imag())) && !is_exact(x.dtype()) && x.size() > 0) {
    return skipping(picked(name, x, terms.where, not_a_number), options);
  }
  return extreme(name, plain, join, x, options, {without_nan(name, x, terms.where), terms.initial});
}

/// How many elements go into each result, counted exactly and then given the precision of `dtype`.
Array count(const Array& x, const Mask& mask, const Axes& axes, bool keepdims, DType dtype) {
  const Array counted = mask ? *mask : asarray(true, {.device = x.device()});
  return as(sum(broadcast_to(counted, x.shape()), {.axis = axes, .keepdims = keepdims}), real_dtype(inexact(dtype)));
}

Array mean_of(std::string_view name, const Array& x, const SumOptions& options, const Mask& mask) try {
  const DType dtype = options.dtype.value_or(inexact(x.dtype()));
  const DType working = accumulator(dtype);
  const Array sums = sum(picked(name, x, mask, 0), {options.axis, working, options.keepdims});
  return as(sums / count(x, mask, options.axis, options.keepdims, working), dtype);
} catch (...) {
  rethrow_as(name);
}

enum class Root : bool { No, Yes };
/// What a variance is when there are no more elements than the correction.
enum class Shortage : bool { DividesByZero, IsNan };

Array spread(std::string_view name, const Array& x, const VarianceOptions& options, const CenteredSample& sample,
             Root root, Shortage shortage) try {
  const DType dtype = options.dtype.value_or(real_dtype(inexact(x.dtype())));
  const DType precision = accumulator(real_dtype(inexact(dtype)));
  const DType working = is_complex(x.dtype()) ? promote_types(precision, complex64) : precision;
  if (sample.mean && !broadcasts_to(sample.mean->shape(), x.shape())) {
    fail<ValueError>("{}: a mean of shape {} does not broadcast to {}", name, sample.mean->shape(), x.shape());
  }
  const Array center = sample.mean ? *sample.mean : mean_of(name, x, {options.axis, working, true}, sample.where);
  const Array deviations = picked(name, as(x, working) - as(center, working), sample.where, 0);
  const Array squares = sum(squared_modulus(deviations), {.axis = options.axis, .keepdims = options.keepdims});
  const Array divisor = count(x, sample.where, options.axis, options.keepdims, working) - options.correction;
  const Array variance = squares / where(divisor > 0, divisor, shortage == Shortage::IsNan ? not_a_number : 0.0);
  return as(root == Root::Yes ? gradients::root(variance) : variance, dtype);
} catch (...) {
  rethrow_as(name);
}

Array spread_of_numbers(std::string_view name, const Array& x, const VarianceOptions& options,
                        const CenteredSample& sample, Root root) {
  return spread(name, x, options, {without_nan(name, x, sample.where), sample.mean}, root,
                is_exact(x.dtype()) ? Shortage::DividesByZero : Shortage::IsNan);
}

}  // namespace

Array sum(const Array& x, const SumOptions& options, const Terms& terms) {
  return total<SumOptions>("sum", sum, add, 0, x, options, terms);
}

Array prod(const Array& x, const SumOptions& options, const Terms& terms) {
  return total<SumOptions>("prod", prod, multiply, 1, x, options, terms);
}

Array nansum(const Array& x, const SumOptions& options, const Terms& terms) {
  return total<SumOptions>("nansum", nansum, add, 0, x, options, terms);
}

Array nanprod(const Array& x, const SumOptions& options, const Terms& terms) {
  return total<SumOptions>("nanprod", nanprod, multiply, 1, x, options, terms);
}

Array any(const Array& x, const ReduceOptions& options, const Terms& terms) {
  return total<ReduceOptions>("any", any, logical_or, 0, x, options, terms);
}

Array all(const Array& x, const ReduceOptions& options, const Terms& terms) {
  return total<ReduceOptions>("all", all, logical_and, 1, x, options, terms);
}

Array min(const Array& x, const ReduceOptions& options, const Terms& terms) {
  return extreme("min", min, minimum, x, options, terms);
}

Array max(const Array& x, const ReduceOptions& options, const Terms& terms) {
  return extreme("max", max, maximum, x, options, terms);
}

Array nanmin(const Array& x, const ReduceOptions& options, const Terms& terms) {
  return extreme_number("nanmin", nanmin, min, minimum, x, options, terms);
}

Array nanmax(const Array& x, const ReduceOptions& options, const Terms& terms) {
  return extreme_number("nanmax", nanmax, max, maximum, x, options, terms);
}

Array mean(const Array& x, const SumOptions& options, const Sample& sample) {
  return sample.where ? mean_of("mean", x, options, sample.where) : mean(x, options);
}

Array nanmean(const Array& x, const SumOptions& options, const Sample& sample) {
  return sample.where ? mean_of("nanmean", x, options, without_nan("nanmean", x, sample.where)) : nanmean(x, options);
}

Array var(const Array& x, const VarianceOptions& options, const CenteredSample& sample) {
  if (!sample.where && !sample.mean) return var(x, options);
  return spread("var", x, options, sample, Root::No, Shortage::DividesByZero);
}

Array stddev(const Array& x, const VarianceOptions& options, const CenteredSample& sample) {
  if (!sample.where && !sample.mean) return stddev(x, options);
  return spread("std", x, options, sample, Root::Yes, Shortage::DividesByZero);
}

Array nanvar(const Array& x, const VarianceOptions& options, const CenteredSample& sample) {
  return sample.where || sample.mean ? spread_of_numbers("nanvar", x, options, sample, Root::No) : nanvar(x, options);
}

Array nanstd(const Array& x, const VarianceOptions& options, const CenteredSample& sample) {
  return sample.where || sample.mean ? spread_of_numbers("nanstd", x, options, sample, Root::Yes) : nanstd(x, options);
}

void copyto_where(const Array& destination, Operand source, const Array& where, const CopytoOptions& options) try {
  check_where("copyto", where, destination);
  const DType dtype = destination.dtype();
  check_cast("copyto", is_weak(source) ? common_dtype(std::array<Operand, 2>{destination, source}) : own_dtype(source),
             dtype, options.casting);
  Array converted;
  copyto(destination, strida::where(where, convert("copyto", source, dtype, converted), destination));
} catch (...) {
  rethrow_as("copyto");
}

}  // namespace strida

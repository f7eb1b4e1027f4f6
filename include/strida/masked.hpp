// Reductions and writes with NumPy's `where`: a bool array that broadcasts to the array, and picks the elements that
// take part. `sum(x, {.axis = 1}, {.where = x > 0})` is one kernel, and never waits for the device.
#pragma once

#include <optional>

#include "strida/api.hpp"
#include "strida/array.hpp"
#include "strida/indexing.hpp"
#include "strida/reductions.hpp"

namespace strida {

/// What a reduction combines.
struct Terms {
  std::optional<Array> where = std::nullopt;
  /// One more term. A smallest or largest element needs it if there is a `where`.
  std::optional<Scalar> initial = std::nullopt;
};

/// The sum of these terms.
STRIDA_API Array sum(const Array& x, const SumOptions& options, const Terms& terms);
/// The product of these terms.
STRIDA_API Array prod(const Array& x, const SumOptions& options, const Terms& terms);
/// The smallest of these terms.
STRIDA_API Array min(const Array& x, const ReduceOptions& options, const Terms& terms);
/// The largest of these terms.
STRIDA_API Array max(const Array& x, const ReduceOptions& options, const Terms& terms);
/// Whether any of these terms is non-zero.
STRIDA_API Array any(const Array& x, const ReduceOptions& options, const Terms& terms);
/// Whether all of these terms are non-zero.
STRIDA_API Array all(const Array& x, const ReduceOptions& options, const Terms& terms);
/// The sum of those of these terms that are not NaN.
STRIDA_API Array nansum(const Array& x, const SumOptions& options, const Terms& terms);
/// The product of those of these terms that are not NaN.
STRIDA_API Array nanprod(const Array& x, const SumOptions& options, const Terms& terms);
/// The smallest of these terms that is not NaN.
STRIDA_API Array nanmin(const Array& x, const ReduceOptions& options, const Terms& terms);
/// The largest of these terms that is not NaN.
STRIDA_API Array nanmax(const Array& x, const ReduceOptions& options, const Terms& terms);

/// What a mean is taken over.
struct Sample {
  std::optional<Array> where = std::nullopt;
};

/// The mean of this sample.
STRIDA_API Array mean(const Array& x, const SumOptions& options, const Sample& sample);
/// The mean of the part of this sample that is not NaN.
STRIDA_API Array nanmean(const Array& x, const SumOptions& options, const Sample& sample);

/// What a variance is taken over, and about.
struct CenteredSample {
  std::optional<Array> where = std::nullopt;
  /// The mean, if it is known, with the reduced axes kept.
  std::optional<Array> mean = std::nullopt;
};

/// The variance of this sample.
STRIDA_API Array var(const Array& x, const VarianceOptions& options, const CenteredSample& sample);
/// The standard deviation of this sample.
STRIDA_API Array stddev(const Array& x, const VarianceOptions& options, const CenteredSample& sample);
/// The variance of the part of this sample that is not NaN.
STRIDA_API Array nanvar(const Array& x, const VarianceOptions& options, const CenteredSample& sample);
/// The standard deviation of the part of this sample that is not NaN.
STRIDA_API Array nanstd(const Array& x, const VarianceOptions& options, const CenteredSample& sample);

/// `copyto`, for the elements of `destination` at which `where` is true.
STRIDA_API void copyto_where(const Array& destination, Operand source, const Array& where,
                             const CopytoOptions& options = {});

}  // namespace strida

// The derivatives of compositions whose own would be NaN, or wrong, where a formula changes or divides by zero.
#pragma once

#include <optional>
#include <span>

#include "engine/tracing.hpp"
#include "strida/array.hpp"
#include "strida/options.hpp"

namespace strida::ops::gradients {

/// The square root of a sum of squares. At zero its gradient is zero, like that of `abs`.
Array root(const Array& squares);
/// `pow(size, power)`, with the same gradient at zero.
Array power_of_size(const Array& size, double power);

/// Finishes the step of `clip`, whose operands are `x` and the bounds that it has. A value on a bound keeps its
/// gradient.
Array record_clip(tracing::Step& step, const Array& y, std::span<const Operand> operands, bool has_min);

Array normal_density(const Array& x);

Array sinc_slope(const Array& angle);
Array logit_slope(const Array& x);
Array log_ndtr_slope(const Array& x);
/// Zero from zero down, so that an impossible outcome adds nothing to the gradient of an entropy.
Array entr_slope(const Array& x);

// Models, for `differentiated_as`.

/// `log(exp(scale * x) + exp(scale * y)) / scale`.
Array logaddexp_model(const Array& x, const Array& y, double scale);
/// The logarithm of the size of the sum, with `axes` kept. `peak` is its largest exponent that has a factor.
Array logsumexp_model(const Array& x, const std::optional<Array>& factors, const Array& peak, const Axes& axes);
/// `x * logarithm(y)`, but constant where `x` is zero and the logarithm is not finite.
Array times_logarithm_model(const Array& x, const Array& y, Array (*logarithm)(Operand));

}  // namespace strida::ops::gradients

// Derivatives of special functions that are not public functions themselves. Each is composed from public operations,
// and has its argument's dtype.
#pragma once

#include "strida/array.hpp"

namespace strida::autodiff {

/// The derivative of `digamma`.
Array trigamma(const Array& x);
/// The derivative of `i0`.
Array bessel_i1(const Array& x);
/// The derivative of `erfcx`, whose value is `y`.
Array erfcx_slope(const Array& x, const Array& y);
/// The derivatives of `gammainc` and `betainc` by `x`.
Array gamma_density(const Array& a, const Array& x);
Array beta_density(const Array& a, const Array& b, const Array& x);

}  // namespace strida::autodiff

// Special functions, with the names, dtypes and edge cases of `scipy.special`.
//
// An elementwise function gives float32 if that holds every operand, and otherwise float64. Only `exp10`, `xlogy`,
// `xlog1py` and `logsumexp` take complex numbers. Outside its domain a function gives NaN.
#pragma once

#include <optional>
#include <span>

#include "strida/api.hpp"
#include "strida/array.hpp"
#include "strida/options.hpp"
#include "strida/ufunc.hpp"

namespace strida::special {

// The error function and the normal distribution

/// The error function.
STRIDA_API Array erf(Operand x);
/// `1 - erf(x)`, accurate for large `x`.
STRIDA_API Array erfc(Operand x);
/// `exp(x * x) * erfc(x)`, which does not underflow.
STRIDA_API Array erfcx(Operand x);
/// The inverse of `erf`.
STRIDA_API Array erfinv(Operand x);
/// The inverse of `erfc`.
STRIDA_API Array erfcinv(Operand x);
/// The probability that a standard normal variable is below `x`.
STRIDA_API Array ndtr(Operand x);
/// The inverse of `ndtr`.
STRIDA_API Array ndtri(Operand x);
/// `log(ndtr(x))`, accurate in both tails.
STRIDA_API Array log_ndtr(Operand x);

// The gamma function and its relatives

/// The gamma function, which is `(x - 1)!` for a positive integer.
STRIDA_API Array gamma(Operand x);
/// `log(abs(gamma(x)))`, without overflow.
STRIDA_API Array gammaln(Operand x);
/// The derivative of `gammaln`.
STRIDA_API Array digamma(Operand x);
/// `gammaln(x1) + gammaln(x2) - gammaln(x1 + x2)`, without cancellation.
STRIDA_API Array betaln(Operand x1, Operand x2);
/// The regularised lower incomplete gamma function of shape `x1`, at `x2`.
STRIDA_API Array gammainc(Operand x1, Operand x2);
/// `1 - gammainc(x1, x2)`, accurate in the upper tail.
STRIDA_API Array gammaincc(Operand x1, Operand x2);
/// The regularised incomplete beta function of shapes `x1` and `x2`, at `x3`.
STRIDA_API Array betainc(Operand x1, Operand x2, Operand x3);

// Logistic functions and the terms of entropies

/// The logistic function, `1 / (1 + exp(-x))`.
STRIDA_API Array expit(Operand x);
/// `log(expit(x))`, accurate in both tails.
STRIDA_API Array log_expit(Operand x);
/// The inverse of `expit`: `log(x / (1 - x))`.
STRIDA_API Array logit(Operand x);
/// `x1 * log(x2)`, or 0 where `x1` is 0 and `x2` is not NaN.
STRIDA_API Array xlogy(Operand x1, Operand x2);
/// `x1 * log1p(x2)`, or 0 where `x1` is 0 and `x2` is not NaN.
STRIDA_API Array xlog1py(Operand x1, Operand x2);
/// `-x * log(x)`, which is 0 at zero and minus infinity below it.
STRIDA_API Array entr(Operand x);

// Others

/// 10 raised to the power `x`.
STRIDA_API Array exp10(Operand x);
/// The modified Bessel function of the first kind, of order 0.
STRIDA_API Array i0(Operand x);

/// Every function above.
STRIDA_API std::span<const Ufunc> ufuncs() noexcept;

// Along axes. These keep a floating-point dtype, and give float64 for bool and integers.

struct LogsumexpOptions {
  Axes axis = std::nullopt;
  /// Factors of the exponentials, which broadcast with the array. One that is zero removes its term, even a NaN.
  std::optional<Operand> b = std::nullopt;
  bool keepdims = false;
};

/// `log(sum(b * exp(x)))` without overflow, or NaN where a real sum is negative.
STRIDA_API Array logsumexp(const Array& x, const LogsumexpOptions& options = {});

struct SignedLogarithm {
  /// The logarithm of the sum's magnitude.
  Array logarithm;
  Array sign;
};

/// `logsumexp` for sums of any sign: SciPy's `return_sign=True`.
STRIDA_API SignedLogarithm logsumexp_with_sign(const Array& x, const LogsumexpOptions& options = {});

struct SoftmaxOptions {
  Axes axis = std::nullopt;
};

/// `nn::softmax`, but over every axis unless told otherwise.
STRIDA_API Array softmax(const Array& x, const SoftmaxOptions& options = {});
/// `nn::log_softmax`, but over every axis unless told otherwise.
STRIDA_API Array log_softmax(const Array& x, const SoftmaxOptions& options = {});

}  // namespace strida::special

// The special functions that are expressions of others, and the functions and Ufuncs made from their table.
#include "strida/special.hpp"

#include <array>
#include <limits>
#include <numbers>

#include "ops/bodies.hpp"
#include "ops/checks.hpp"
#include "ops/gradients/formulas.hpp"
#include "ops/gradients/recording.hpp"
#include "strida/arranging.hpp"
#include "strida/conversion.hpp"
#include "strida/creation.hpp"
#include "strida/manipulation.hpp"
#include "strida/nn.hpp"
#include "strida/operators.hpp"
#include "strida/reductions.hpp"

namespace strida::special {

using namespace ops;

namespace {

using enum Primitive;
using std::numbers::sqrt2;

constexpr double infinity = std::numeric_limits<double>::infinity();

template <class Formula>
Array by_formula_with_slope(const Call& call, Formula formula, Array (*slope)(const Array&)) {
  return by_formula(call, [&](const Array& x) { return gradients::with_slope(call.name, x, formula, slope); });
}

Array normal_quantile(const Call& call) {
  // Subtracting from zero, unlike negating, gives +0 at the median.
  return by_formula(call, [](const Array& x) { return 0 - sqrt2 * erfcinv(2 * x); });
}

Array log_normal_tail(const Call& call) {
  const auto formula = [](const Array& x) {
    return where(x < 0, log(0.5 * erfcx(abs(x) * (sqrt2 / 2))) - 0.5 * x * x, log1p(-ndtr(-x)));
  };
  return by_formula_with_slope(call, formula, gradients::log_ndtr_slope);
}

Array log_gamma(const Call& call) {
  return by_formula(call, [](const Array& x) { return where(x == -infinity, x, applied(LogGamma, x)); });
}

Array logistic(const Call& call) { return by_formula(call, nn::sigmoid); }
Array log_logistic(const Call& call) { return by_formula(call, nn::logsigmoid); }

Array log_odds(const Call& call) {
  // From a quarter on, `2 x - 1` is exact, and near a half the quotient would lose its distance from 1.
  return by_formula_with_slope(
      call, [](const Array& x) { return where(x < 0.25, log(x / (1 - x)), 2 * atanh(2 * x - 1)); },
      gradients::logit_slope);
}

template <Array (*logarithm)(Operand)>
Array times(const Call& call) {
  const auto formula = [&](const Array& x, const Array& y) {
    return gradients::differentiated_as(call.name, where((x == 0) & !isnan(y), 0, x * logarithm(y)),
                                        [&] { return gradients::times_logarithm_model(x, y, logarithm); });
  };
  return by_formula<(dtype_kinds::F | dtype_kinds::C)>(call, formula);
}

Array entropy_term(const Call& call) {
  return by_formula_with_slope(
      call, [](const Array& x) { return where(x < 0, -infinity, where(x == 0, 0, -x * log(x))); },
      gradients::entr_slope);
}

Array power_of_ten(const Call& call) {
  return is_complex(call.dtype) ? call.apply(Pow, {Scalar(10).astype(call.dtype), call.operands[0]})
                                : primitive<Exp10>(call);
}

namespace rows {
#define STRIDA_SPECIAL(name, arity, body, doc) \
  constexpr detail::UfuncRow name = {#name, arity, Promotion::Single, body, doc};
#include "ops/special.def"
#undef STRIDA_SPECIAL
}  // namespace rows

constexpr std::array table = {
#define STRIDA_SPECIAL(name, arity, body, doc) Ufunc(rows::name),
#include "ops/special.def"
#undef STRIDA_SPECIAL
};

/// A sum of exponentials, as `exp(peak) * (leading + rest)`. The largest terms are summed apart from the rest, whose
/// digits would be lost beside them.
struct ScaledSum {
  Array peak;
  Array leading;
  Array rest;
};

ScaledSum scaled_sum(const Array& exponents, const std::optional<Array>& factors, const Axes& axes) {
  const SumOptions along = {.axis = axes, .dtype = exponents.dtype(), .keepdims = true};
  const Array x = factors ? where(*factors == 0, -infinity, exponents) : exponents;
  const Array peak = max(is_complex(x.dtype()) ? deferred_component(Real, x) : x, {axes, true});
  const Array leads = x == peak;
  const Array terms = where(leads, 0, exp(x - peak));
  if (!factors) return {peak, sum(leads, along), sum(terms, along)};
  return {peak, sum(where(leads, *factors, 0), along), sum(*factors * terms, along)};
}

SignedLogarithm log_of_sum(const Array& x, const LogsumexpOptions& options, bool wants_sign) try {
  const std::string_view name = "logsumexp";
  const DType dtype = inexact(options.b ? result_type(x, *options.b) : x.dtype());
  const DType size_dtype = wants_sign ? real_dtype(dtype) : dtype;
  const Array exponents = convert(name, atleast_1d(x), accumulator(dtype));
  std::optional<Array> factors;
  if (options.b) {
    if (options.b->is_array()) check_same_device(name, x.device(), options.b->array().device());
    factors = asarray(*options.b, {.dtype = accumulator(dtype), .device = x.device()});
  }
  const Shape shape = factors ? broadcast_shapes(exponents.shape(), factors->shape()) : exponents.shape();
  if (element_count(shape) == 0) {
    const Array zero =
        sum(zeros(shape, {.dtype = dtype, .device = x.device()}), {options.axis, dtype, options.keepdims});
    return {convert(name, zero - infinity, size_dtype), zero - 1};
  }
  const auto finish = [&](const Array& kept, DType to) {
    const Array result = convert(name, kept, to);
    return options.keepdims ? result : squeeze(result, {options.axis});
  };

  const auto [peak, leading, rest] = scaled_sum(exponents, factors, options.axis);
  const auto logarithm = [&, &largest = peak](const Array& kept) {
    const auto model = [&] { return gradients::logsumexp_model(exponents, factors, largest, options.axis); };
    return finish(is_complex(dtype) ? kept : gradients::differentiated_as(name, kept, model), size_dtype);
  };
  if (!factors && !is_complex(dtype) && !wants_sign) return {logarithm(peak + log1p((leading - 1) + rest)), {}};
  const Array total = where(peak == -infinity, 0, leading + rest);
  const Array direction = sign(total);
  const Array correction = log1p(rest / leading);
  const Array size =
      peak + where(abs(rest) < 0.5 * abs(leading),
                   log(abs(leading)) + (is_complex(dtype) ? deferred_component(Real, correction) : correction),
                   log(abs(total)));
  if (wants_sign) return {logarithm(size), finish(direction, dtype)};
  if (!is_complex(dtype)) return {logarithm(where(total < 0, std::numeric_limits<double>::quiet_NaN(), size)), {}};
  const Array phase = deferred_component(Imag, log(total));
  return {finish(applied(MakeComplex, size, phase), dtype), {}};
} catch (...) {
  rethrow_as("logsumexp");
}

}  // namespace

std::span<const Ufunc> ufuncs() noexcept { return table; }

Array logsumexp(const Array& x, const LogsumexpOptions& options) { return log_of_sum(x, options, false).logarithm; }

SignedLogarithm logsumexp_with_sign(const Array& x, const LogsumexpOptions& options) {
  return log_of_sum(x, options, true);
}

Array softmax(const Array& x, const SoftmaxOptions& options) { return nn::softmax(x, {options.axis}); }
Array log_softmax(const Array& x, const SoftmaxOptions& options) { return nn::log_softmax(x, {options.axis}); }

}  // namespace strida::special

#define STRIDA_SPECIAL(name, arity, body, doc) STRIDA_FUNCTION_##arity(strida::special::name, rows::name)
#include "ops/special.def"

// Norms of vectors and matrices, and condition numbers.
#include <cmath>
#include <limits>
#include <string>

#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/factorisations.hpp"
#include "ops/gradients/formulas.hpp"
#include "ops/gradients/matrices.hpp"
#include "ops/masking.hpp"
#include "strida/creation.hpp"
#include "strida/linalg.hpp"
#include "strida/operators.hpp"
#include "strida/reductions.hpp"

namespace strida::linalg {

using namespace ops;

namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

bool is(const NormOrder& order, MatrixNorm norm) { return order.value == NormOrder(norm).value; }

/// The number, or NaN for a MatrixNorm.
double power_of(const NormOrder& order) {
  const double* power = std::get_if<double>(&order.value);
  return power != nullptr ? *power : std::numeric_limits<double>::quiet_NaN();
}

void check_matrix_order(const NormOrder& order) {
  const double size = std::abs(power_of(order));
  if (std::holds_alternative<double>(order.value) && size != 1 && size != 2 && size != infinity) {
    fail<ValueError>("linalg: matrices have no norm of order {}", power_of(order));
  }
}

Array widened(const Array& x) { return convert("linalg", x, accumulator(inexact(x.dtype()))); }
Array as_norm_of(const Array& x, const Array& norms) {
  return convert("linalg", norms, real_dtype(inexact(x.dtype())));
}

/// The largest of `sizes`, which is zero if there are none, or for a negative `order` the smallest.
Array extreme(const Array& sizes, double order, const ReduceOptions& options) {
  if (order < 0) return min(sizes, options);
  return sizes.size() == 0 ? sum(sizes, {.axis = options.axis, .keepdims = options.keepdims}) : max(sizes, options);
}

Array norm_over_plane(const Array& x, const NormOrder& order, const Dims& axes, bool keepdims) {
  check_matrix_order(order);
  const Dims plane = checked_axes("linalg", axes, x.shape().size());
  if (is(order, MatrixNorm::Frobenius)) return vector_norm(x, {plane, keepdims});
  const double power = power_of(order);
  if (std::abs(power) == 1 || std::isinf(power)) {
    const Array sums = sum(abs(widened(x)), {.axis = plane[std::isinf(power) ? 1 : 0], .keepdims = true});
    return as_norm_of(x, extreme(sums, power, {plane, keepdims}));
  }
  const Array values = svdvals(moveaxis(x, plane, {-2, -1}));
  const Array norms = is(order, MatrixNorm::Nuclear) ? sum(values, {.axis = -1}) : extreme(values, power, {.axis = -1});
  return keepdims ? expand_dims(norms, plane) : norms;
}

/// NaN where that is infinite. The matrices are finite.
Array condition_numbers(const Array& matrices, const NormOrder& order) {
  const double power = power_of(order);
  if (std::abs(power) == 2) {
    const Array values = svdvals(matrices);
    return values(ellipsis, power > 0 ? 0 : -1) / values(ellipsis, power > 0 ? -1 : 0);
  }
  check_square(matrices);
  if (is(order, MatrixNorm::Nuclear)) {
    const Array values = svdvals(matrices);
    return sum(values, {.axis = -1}) * sum(reciprocal(values), {.axis = -1});
  }
  const LuFactors lu = factor_lu(matrices);
  tracing::Step step("cond", {matrices});
  const Array inverses =
      gradients::record_inverse(step, solve_lu(lu, identities(matrices.shape(), matrices.dtype(), matrices.device())));
  return where(lu.singular, infinity, matrix_norm(matrices, {.ord = order}) * matrix_norm(inverses, {.ord = order}));
}

}  // namespace

Array vector_norm(const Array& x, const VectorNormOptions& options) try {
  const double power = options.ord;
  const Array values = widened(x);
  const SumOptions along = {options.axis, real_dtype(values.dtype()), options.keepdims};
  if (std::isinf(power)) return as_norm_of(x, extreme(abs(values), power, {options.axis, options.keepdims}));
  if (power == 0) return as_norm_of(x, sum(values != 0, along));
  if (power == 1) return as_norm_of(x, sum(abs(values), along));
  if (power == 2) return as_norm_of(x, gradients::root(sum(squared_modulus(values), along)));
  return as_norm_of(x, gradients::power_of_size(sum(gradients::power_of_size(abs(values), power), along), 1 / power));
} catch (...) {
  rethrow_as("vector_norm");
}

Array matrix_norm(const Array& x, const MatrixNormOptions& options) try {
  return norm_over_plane(x, options.ord, {-2, -1}, options.keepdims);
} catch (...) {
  rethrow_as("matrix_norm");
}

Array norm(const Array& x, const NormOptions& options) try {
  if (!options.ord && !options.axis.has_value()) return vector_norm(x, {.keepdims = options.keepdims});
  const std::size_t count = options.axis.has_value() ? (*options.axis).size() : x.shape().size();
  if (count == 2) {
    return norm_over_plane(x, options.ord.value_or(MatrixNorm::Frobenius),
                           options.axis.has_value() ? *options.axis : Dims(0, 1), options.keepdims);
  }
  if (count != 1) fail<ValueError>("norm: is taken over one axis or two, but got {} for shape {}", count, x.shape());
  const NormOrder order = options.ord.value_or(2);
  if (std::holds_alternative<MatrixNorm>(order.value)) {
    fail<ValueError>("norm: vectors have no {} norm", is(order, MatrixNorm::Nuclear) ? "nuclear" : "Frobenius");
  }
  return vector_norm(x, {options.axis, options.keepdims, power_of(order)});
} catch (...) {
  rethrow_as("norm");
}

Array cond(const Array& x, const CondOptions& options) try {
  check_matrix_order(options.p);
  const Array matrices = as_wide_matrices(x);
  if (x.shape(-2) == 0 || x.shape(-1) == 0) fail<LinAlgError>("cond: the matrices of shape {} are empty", x.shape());
  const ReduceOptions each = {.axis = {-2, -1}};
  // A matrix that is not finite is taken for zeros, which are singular.
  const Array is_finite = all(isfinite(matrices), {each.axis, /*keepdims=*/true});
  const Array numbers = condition_numbers(where(is_finite, matrices, 0), options.p);
  const Array result = where(any(isnan(matrices), each), std::numeric_limits<double>::quiet_NaN(),
                             where(isnan(numbers), infinity, numbers));
  return as_norm_of(x, result);
} catch (...) {
  rethrow_as("cond");
}

}  // namespace strida::linalg

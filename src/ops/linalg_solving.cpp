// What follows from an LU factorisation: solutions, inverses and determinants.
#include <algorithm>

#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/factorisations.hpp"
#include "ops/gradients/matrices.hpp"
#include "strida/creation.hpp"
#include "strida/linalg.hpp"
#include "strida/operators.hpp"
#include "strida/reductions.hpp"

namespace strida::linalg {

using namespace ops;

namespace {

/// The solution is started before the check, so that a GPU is waited for once, at the end.
Array checked_solution(const Array& a, const Array& b) {
  tracing::Step step("solve", {a, b});
  const LuFactors lu = factor_lu(a);
  const Array x = solve_lu(lu, b);
  if (a.size() > 0) refuse_where(lu.singular, "Singular matrix");
  return gradients::record_solution(step, in_c_order(x), a);
}

/// The numbers whose product is each determinant, in double precision. One of them is zero for a singular matrix.
Array determinant_factors(const Array& a) {
  const LuFactors lu = factor_lu(a);
  const Array pivots = convert("det", diagonal(lu.packed), promote_types(a.dtype(), float64));
  const Array stayed = lu.pivots == arange(1, a.shape(-1) + 1, {int32, a.device()});
  // What a device leaves after a zero pivot need not be finite.
  return where(lu.singular(ellipsis, newaxis), 0, where(stayed, pivots, -pivots));
}

Shape part_of(const Shape& shape, std::size_t start, std::size_t stop) {
  return std::span(shape.begin() + start, shape.begin() + stop);
}

/// `a` as a square matrix whose rows run over its first `count` axes.
Array unfolded(const Array& a, std::size_t count) {
  const std::int64_t rows = element_count(part_of(a.shape(), 0, count));
  if (rows != element_count(part_of(a.shape(), count, a.shape().size()))) {
    fail<LinAlgError>("linalg: the first {} axes of shape {} must have as many elements as the rest", count, a.shape());
  }
  return reshape(a, {rows, rows});
}

}  // namespace

Array solve(const Array& a, const Array& b) try {
  check_square(a);
  check_same_device("solve", a.device(), b.device());
  const DType dtype = promote_types(solver_dtype(a.dtype()), solver_dtype(b.dtype()));
  const Array columns = b.ndim() == 1 ? b(whole, newaxis) : b;
  Shape batch = with_core(a.shape());
  if (b.ndim() == 0 || columns.shape(-2) != a.shape(-1) || !broadcast_with(batch, with_core(columns.shape()))) {
    fail<ValueError>("solve: matrices of shape {} do not match a right-hand side of shape {}", a.shape(), b.shape());
  }
  const auto spread = [&](const Array& matrices) {
    Shape shape = batch;
    shape.push_back(matrices.shape(-2));
    shape.push_back(matrices.shape(-1));
    return broadcast_to(convert("solve", matrices, dtype), shape);
  };
  const bool is_shared = element_count(with_core(a.shape())) == 1 && element_count(batch) > 0;
  const Array x = checked_solution(is_shared ? convert("solve", a, dtype) : spread(a), spread(columns));
  return b.ndim() == 1 ? squeeze(x, {.axis = -1}) : x;
} catch (...) {
  rethrow_as("solve");
}

Array inv(const Array& a) try {
  const Array matrices = as_square_matrices(a);
  tracing::Step step("inv", {matrices});
  return gradients::record_inverse(step,
                                   checked_solution(matrices, identities(a.shape(), matrices.dtype(), a.device())));
} catch (...) {
  rethrow_as("inv");
}

Array det(const Array& a) try {
  const Array matrices = as_square_matrices(a);
  tracing::Step step("det", {matrices});
  const auto finish = [&](const Array& value) {
    return gradients::record_determinant(step, in_c_order(value, matrices.dtype()), matrices);
  };
  const Array factors = determinant_factors(matrices);
  const SumOptions along = {.axis = -1};
  const Array product = prod(factors, along);
  // So few numbers from float32's range cannot leave float64's.
  if (a.shape(-1) <= (real_dtype(matrices.dtype()) == float32 ? 6 : 2)) return finish(product);
  // The product is the more accurate, unless a part of it might overflow or underflow.
  constexpr double safe_logarithm = 700;
  const Array logarithms = log(abs(factors));
  const Array from_logarithms = prod(sign(factors), along) * exp(sum(logarithms, along));
  return finish(where(sum(abs(logarithms), along) < safe_logarithm, product, from_logarithms));
} catch (...) {
  rethrow_as("det");
}

SlogdetResult slogdet(const Array& a) try {
  const Array matrices = as_square_matrices(a);
  tracing::Step step("slogdet", {matrices});
  const Array factors = determinant_factors(matrices);
  const Array logarithm = in_c_order(sum(log(abs(factors)), {.axis = -1}), real_dtype(matrices.dtype()));
  // Adding zero turns a negative zero into NumPy's.
  return {in_c_order(prod(sign(factors), {.axis = -1}) + 0, matrices.dtype()),
          gradients::record_log_determinant(step, logarithm, matrices)};
} catch (...) {
  rethrow_as("slogdet");
}

Array tensorsolve(const Array& a, const Array& b, const TensorsolveOptions& options) try {
  Dims last;
  for (auto axis = -std::ssize(options.axes); axis < 0; ++axis) last.push_back(axis);
  const Array moved = moveaxis(a, options.axes, last);
  const std::size_t count = std::min(b.shape().size(), a.shape().size());
  return reshape(solve(unfolded(moved, count), ravel(b)), part_of(moved.shape(), count, a.shape().size()));
} catch (...) {
  rethrow_as("tensorsolve");
}

Array tensorinv(const Array& a, const TensorinvOptions& options) try {
  if (options.ind <= 0) fail<ValueError>("tensorinv: ind must be positive, but is {}", options.ind);
  const std::size_t count = std::min(static_cast<std::size_t>(options.ind), a.shape().size());
  Shape shape = a.shape();
  std::ranges::rotate(shape, shape.begin() + count);
  return reshape(inv(unfolded(a, count)), shape);
} catch (...) {
  rethrow_as("tensorinv");
}

}  // namespace strida::linalg

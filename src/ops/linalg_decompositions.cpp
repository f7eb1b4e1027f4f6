// The public decompositions, and what follows from singular values: ranks, pseudo-inverses and least squares.
#include <algorithm>

#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/factorisations.hpp"
#include "ops/gradients/matrices.hpp"
#include "ops/gradients/recording.hpp"
#include "strida/creation.hpp"
#include "strida/linalg.hpp"
#include "strida/operators.hpp"
#include "strida/reductions.hpp"

namespace strida::linalg {

using namespace ops;

namespace {

/// Square matrices whose lower triangle stands for the triangle of `a` that is read.
Array with_lower_triangle(const Array& a, const TriangleOptions& options) {
  const Array matrices = as_square_matrices(a);
  return options.upper ? adjoint(matrices) : matrices;
}

double default_tolerance(const Array& a, DType dtype) {
  return epsilon_of(dtype) * static_cast<double>(std::max(a.shape(-2), a.shape(-1)));
}

/// Which singular values are above `tolerance`, which is one number for each matrix, times `unit`.
Array above(const Array& values, const Operand& tolerance, const Operand& unit) {
  check_real("linalg", own_dtype(tolerance));
  if (!tolerance.is_array()) return values > multiply(tolerance.scalar(), unit);
  return values > tolerance.array()(ellipsis, newaxis) * unit;
}

Array significant(const Array& values, const Operand& relative_tolerance) {
  return above(values, relative_tolerance, values(ellipsis, Slice{.stop = 1}));
}

/// `V @ diag(1 / S)`, with zeros for the values that are not `kept`.
Array inverted_right_part(const SvdResult& parts, const Array& kept) {
  return adjoint(parts.Vh) * where(kept, reciprocal(where(kept, parts.S, 1)), 0)(ellipsis, newaxis, whole);
}

Array pseudo_inverse(const Array& a, const SvdResult& parts, const Array& kept) {
  Array inverse = matmul(inverted_right_part(parts, kept), adjoint(parts.U));
  // If more than rounding errors were cut off, only the gradient through the decomposition is right.
  constexpr double negligible = 1e-12;
  if (!gradients::is_traced(a) || any(significant(parts.S, negligible) & !kept)) return inverse;
  return gradients::as_pseudo_inverse_of(a, inverse);
}

}  // namespace

Array cholesky(const Array& a, const TriangleOptions& options) try {
  const Array matrices = as_square_matrices(a);
  if (!options.upper) return in_c_order(factor_cholesky(matrices));
  return in_c_order(matrix_transpose(factor_cholesky(matrix_transpose(matrices))));
} catch (...) {
  rethrow_as("cholesky");
}

QrResult qr(const Array& a, const QrOptions& options) try {
  if (options.mode != QrMode::Raw && gradients::is_traced(a)) {
    tracing::Step step("qr", {a});
    const bool only_r = options.mode == QrMode::R;
    const QrResult parts = gradients::record_qr(step, qr(a, {only_r ? QrMode::Reduced : options.mode}), a);
    return {only_r ? Array() : parts.Q, parts.R};
  }
  const QrFactors factors = factor_qr(as_matrices(a));
  if (options.mode == QrMode::Raw) return {matrix_transpose(factors.packed), factors.factors};
  const std::int64_t inner = options.mode == QrMode::Complete ? a.shape(-2) : std::min(a.shape(-2), a.shape(-1));
  return {options.mode == QrMode::R ? Array() : in_c_order(form_q(factors, inner)), in_c_order(form_r(factors, inner))};
} catch (...) {
  rethrow_as("qr");
}

EigResult eigh(const Array& a, const TriangleOptions& options) try {
  const auto [values, vectors] = decompose_hermitian(with_lower_triangle(a, options), /*with_vectors=*/true);
  return {in_c_order(values), in_c_order(vectors)};
} catch (...) {
  rethrow_as("eigh");
}

Array eigvalsh(const Array& a, const TriangleOptions& options) try {
  return in_c_order(decompose_hermitian(with_lower_triangle(a, options), /*with_vectors=*/false).eigenvalues);
} catch (...) {
  rethrow_as("eigvalsh");
}

EigResult eig(const Array& a) try {
  const auto [values, vectors] = decompose_general(as_square_matrices(a), /*with_vectors=*/true);
  return {in_c_order(values), in_c_order(vectors)};
} catch (...) {
  rethrow_as("eig");
}

Array eigvals(const Array& a) try {
  return in_c_order(decompose_general(as_square_matrices(a), /*with_vectors=*/false).eigenvalues);
} catch (...) {
  rethrow_as("eigvals");
}

SvdResult svd(const Array& a, const SvdOptions& options) try {
  const SvdResult parts = decompose_singular(as_matrices(a), /*with_vectors=*/true, options);
  return {in_c_order(parts.U), in_c_order(parts.S), in_c_order(parts.Vh)};
} catch (...) {
  rethrow_as("svd");
}

Array svdvals(const Array& a, const SvdvalsOptions& options) try {
  return in_c_order(decompose_singular(as_matrices(a), /*with_vectors=*/false, {.hermitian = options.hermitian}).S);
} catch (...) {
  rethrow_as("svdvals");
}

Array pinv(const Array& a, const PinvOptions& options) try {
  const Array matrices = as_wide_matrices(a);
  const SvdResult parts =
      decompose_singular(matrices, /*with_vectors=*/true, {.full_matrices = false, .hermitian = options.hermitian});
  const DType dtype = solver_dtype(a.dtype());
  const Array kept = significant(parts.S, options.rtol.value_or(default_tolerance(a, dtype)));
  return in_c_order(pseudo_inverse(options.hermitian ? mirrored(matrices) : matrices, parts, kept), dtype);
} catch (...) {
  rethrow_as("pinv");
}

Array matrix_rank(const Array& a, const MatrixRankOptions& options) try {
  if (options.tol && options.rtol) fail<ValueError>("matrix_rank: give only one of tol and rtol");
  if (a.ndim() < 2) return any(a).astype(int64);
  const Array values = svdvals(as_wide_matrices(a), {options.hermitian});
  const Array kept = options.tol ? above(values, *options.tol, ones({}, {float64, a.device()}))
                                 : significant(values, options.rtol.value_or(default_tolerance(a, a.dtype())));
  return sum(kept, {.axis = -1});
} catch (...) {
  rethrow_as("matrix_rank");
}

LstsqResult lstsq(const Array& a, const Array& b, const LstsqOptions& options) try {
  if (a.ndim() != 2 || b.ndim() < 1 || b.ndim() > 2 || a.shape(0) != b.shape(0)) {
    fail<LinAlgError>("lstsq: needs a matrix, and a vector or matrix with as many rows, but got shapes {} and {}",
                      a.shape(), b.shape());
  }
  check_same_device("lstsq", a.device(), b.device());
  const DType dtype = promote_types(solver_dtype(a.dtype()), solver_dtype(b.dtype()));
  const DType wide = promote_types(dtype, float64);
  Array matrix = convert("lstsq", a, wide);
  Array targets = convert("lstsq", b.ndim() == 1 ? b(whole, newaxis) : b, wide);
  const std::int64_t unknowns = a.shape(1);
  const bool is_tall = a.shape(0) > unknowns;
  // The R of both side by side is the same problem with far fewer rows, and Q is never formed. With several columns,
  // a NaN in one would reach those after it.
  const bool is_traced = gradients::is_traced(a, b);
  if (is_tall && targets.shape(1) == 1 && !is_traced) {
    const Array r = form_r(factor_qr(concat({matrix, targets}, {.axis = 1})), unknowns + 1);
    matrix = r(whole, Slice{.stop = unknowns});
    targets = r(whole, Slice{.start = unknowns});
  }
  const SvdResult parts = decompose_singular(matrix, /*with_vectors=*/true, {.full_matrices = false});
  const double rcond = options.rcond.value_or(default_tolerance(a, float64));
  // To LAPACK a negative number means the rounding error.
  const Array kept = significant(parts.S, rcond < 0 ? epsilon_of(float64) / 2 : rcond);
  const Array x = is_traced ? matmul(pseudo_inverse(matrix, parts, kept), targets)
                            : matmul(inverted_right_part(parts, kept), matmul(adjoint(parts.U), targets));
  const Array rank = sum(kept, {.dtype = int32});
  const Array residuals = is_tall && rank.item<std::int64_t>() == unknowns
                              ? sum(square(abs(targets - matmul(matrix, x))), {.axis = 0})
                              : zeros(0, {.device = a.device()});
  return {in_c_order(b.ndim() == 1 ? squeeze(x, {.axis = 1}) : x, dtype), in_c_order(residuals, real_dtype(dtype)),
          rank, in_c_order(parts.S, real_dtype(dtype))};
} catch (...) {
  rethrow_as("lstsq");
}

}  // namespace strida::linalg

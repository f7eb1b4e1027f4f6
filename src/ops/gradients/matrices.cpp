// In the formulas, a name that starts with `g` is the gradient of what follows it.
#include "ops/gradients/matrices.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "core/fail.hpp"
#include "engine/engine.hpp"
#include "ops/composing.hpp"
#include "ops/factorisations.hpp"
#include "strida/creation.hpp"
#include "strida/diagonals.hpp"
#include "strida/operators.hpp"
#include "strida/reductions.hpp"

namespace strida::ops::gradients {
namespace {

using linalg::inv;
using linalg::solve;
using tracing::Backward;

Array as_row(const Array& vectors) { return vectors(ellipsis, newaxis, whole); }
Array as_column(const Array& vectors) { return vectors(ellipsis, newaxis); }
Array per_matrix(const Array& numbers) { return numbers(ellipsis, newaxis, newaxis); }
Array first_columns(const Array& a, std::int64_t count) { return a(ellipsis, Slice{.stop = count}); }
Array later_columns(const Array& a, std::int64_t count) { return a(ellipsis, Slice{.start = count}); }
Array first_rows(const Array& a, std::int64_t count) { return a(ellipsis, Slice{.stop = count}, whole); }

Array on_diagonal(std::int64_t side, Device device) { return eye(side, {.dtype = bool_, .device = device}); }

/// `a`, but the identity for the matrices that are `replaced`.
Array except(const Array& a, const Array& replaced) {
  return where(per_matrix(replaced), on_diagonal(a.shape(-1), a.device()), a);
}

Array lower_with_half_diagonal(const Array& a) { return where(on_diagonal(a.shape(-1), a.device()), a / 2, tril(a)); }

/// The cofactors, without a division, for matrices that may be singular.
Array cofactors(const Array& a) {
  const auto [u, s, vh] = linalg::svd(a);
  const Array others = prod(where(on_diagonal(a.shape(-1), a.device()), 1, as_row(s)), {.axis = -1});
  return per_matrix(sign(linalg::det(u) * linalg::det(vh))) * matmul(u * as_row(others), vh);
}

/// The gradient of the first `count` columns of the first result.
Array gradient_of_determined(const Backward& pass, std::int64_t count) {
  const Array g = pass.gradient(0);
  if (g.shape(-1) > count && any(later_columns(g, count))) {
    fail<TypeError>(
        "grad: a full QR or SVD has no gradient through its columns after the first {}; use the reduced one", count);
  }
  return first_columns(g, count);
}

Array is_unused(const Array& gvectors) { return !any(gvectors, {.axis = -2}); }

/// `values[j] - values[i]`, but one on the diagonal, and between equal values whose vectors are both `unused`.
Array gaps_between(const Array& values, const Array& unused) {
  const Array gaps = as_row(values) - as_column(values);
  return where(on_diagonal(values.shape(-1), values.device()) | ((gaps == 0) & as_row(unused) & as_column(unused)), 1,
               gaps);
}

Array antisymmetric(const Array& a) { return a - adjoint(a); }

/// For a square `r`.
Array qr_gradient(const Array& q, const Array& r, const Array& gq, const Array& gr) {
  const Array m = matmul(r, adjoint(gr)) - matmul(adjoint(gq), q);
  const Array mirror = tril(m) + adjoint(tril(m, {.k = -1}));
  return adjoint(solve(r, adjoint(gq + matmul(q, mirror))));
}

}  // namespace

Array record_solution(tracing::Step& step, const Array& x, const Array& a) {
  return step.record_saving_result(x, {a}, [](Backward& pass) {
    const Array gb = solve(adjoint(pass.saved(0)), pass.gradient());
    if (pass.needs(0)) pass.give(0, matmul(-gb, adjoint(pass.saved(1))));
    pass.give(1, gb);
  });
}

Array record_inverse(tracing::Step& step, const Array& inverse) {
  return step.record_saving_result(inverse, {}, [](Backward& pass) {
    const Array turned = adjoint(pass.saved(0));
    pass.give(0, -matmul(matmul(turned, pass.gradient()), turned));
  });
}

Array record_determinant(tracing::Step& step, const Array& determinant, const Array& a) {
  return step.record_saving_result(determinant, {a}, [](Backward& pass) {
    const Array matrices = pass.saved(0);
    const Array is_singular = pass.saved(1) == 0;
    Array slopes = per_matrix(pass.saved(1)) * adjoint(inv(except(matrices, is_singular)));
    if (any(is_singular)) slopes = where(per_matrix(is_singular), cofactors(except(matrices, !is_singular)), slopes);
    pass.give(0, per_matrix(pass.gradient()) * slopes);
  });
}

Array record_log_determinant(tracing::Step& step, const Array& logarithm, const Array& a) {
  return step.record_saving_result(logarithm, {a}, [](Backward& pass) {
    const Array is_singular = isinf(pass.saved(1)) & (pass.saved(1) < 0);
    const Array g =
        where(is_singular & (pass.gradient() != 0), std::numeric_limits<double>::quiet_NaN(), pass.gradient());
    pass.give(0, per_matrix(g) * adjoint(inv(except(pass.saved(0), is_singular))));
  });
}

Array record_cholesky(tracing::Step& step, const Array& lower) {
  return step.record_saving_result(lower, {}, [](Backward& pass) {
    const Array upper = adjoint(pass.saved(0));
    const Array inner = lower_with_half_diagonal(matmul(upper, pass.gradient()));
    const Array half = solve(upper, adjoint(solve(upper, inner)));
    pass.give(0, lower_with_half_diagonal(half + adjoint(half)));
  });
}

linalg::QrResult record_qr(tracing::Step& step, const linalg::QrResult& parts, const Array& a) {
  std::array results = {parts.Q, parts.R};
  step.finish(results, {&a, 1}, true, [](Backward& pass) {
    const Array matrices = pass.saved(0);
    const std::int64_t side = std::min(matrices.shape(-2), matrices.shape(-1));
    const Array q = first_columns(pass.saved(1), side);
    const Array r = first_rows(pass.saved(2), side);
    const Array gq = gradient_of_determined(pass, side);
    const Array gr = triu(first_rows(pass.gradient(1), side));
    if (matrices.shape(-1) == side) return pass.give(0, qr_gradient(q, r, gq, gr));
    // The columns of R after its square part are those of the input, times Q's transpose.
    const Array grest = later_columns(gr, side);
    const Array gsquare = qr_gradient(
        q, first_columns(r, side), gq + matmul(later_columns(matrices, side), adjoint(grest)), first_columns(gr, side));
    pass.give(0, concat({gsquare, matmul(q, grest)}, {.axis = -1}));
  });
  return {results[0], results[1]};
}

linalg::EigResult record_eigh(tracing::Step& step, const linalg::EigResult& parts) {
  std::array results = {parts.eigenvalues, parts.eigenvectors};
  step.finish(results, {}, true, [](Backward& pass) {
    const Array v = pass.saved(1);
    Array left = v * as_row(pass.gradient(0));
    if (pass.has_gradient(1)) {
      const Array gv = pass.gradient(1);
      left = left + matmul(v, antisymmetric(matmul(adjoint(v), gv)) / (2 * gaps_between(pass.saved(0), is_unused(gv))));
    }
    pass.give(0, matmul(left, adjoint(v)));
  });
  return {results[0], results[1]};
}

linalg::SvdResult record_svd(tracing::Step& step, const linalg::SvdResult& parts) {
  std::array results = {parts.U, parts.S, parts.Vh};
  step.finish(results, {}, true, [](Backward& pass) {
    const Array s = pass.saved(1);
    const Array u = first_columns(pass.saved(0), s.shape(-1));
    const Array vh = pass.saved(2);
    Array left = u * as_row(pass.gradient(1));
    if (pass.has_gradient(0) || pass.has_gradient(2)) {
      const Array gu = gradient_of_determined(pass, s.shape(-1));
      const Array gv = adjoint(pass.gradient(2));
      const Array projected = matmul(adjoint(u), gu);
      const Array turns = antisymmetric(projected) * as_row(s) + as_column(s) * antisymmetric(matmul(vh, gv));
      const Array sums = as_row(s) + as_column(s);
      left = left + matmul(u, turns / gaps_between(s, is_unused(gu) & is_unused(gv)) / where(sums == 0, 1, sums));
      if (u.shape(-2) > u.shape(-1)) {
        left = left + (gu - matmul(u, projected)) / as_row(where((s == 0) & is_unused(gu), 1, s));
      }
    }
    pass.give(0, matmul(left, vh));
  });
  return {results[0], results[1], results[2]};
}

Array as_pseudo_inverse_of(const Array& a, const Array& inverse) {
  tracing::Step step("pinv", {a});
  return step.record_saving_result(engine::copy_like(inverse), {a}, [](Backward& pass) {
    const Array matrices = pass.saved(0);
    const Array p = pass.saved(1);
    const Array g = pass.gradient();
    // Each product is grouped so that no matrix has the number of rows, which is often large, on both sides.
    const Array left = matmul(adjoint(g), matmul(p, adjoint(p)));
    const Array right = matmul(adjoint(p), matmul(p, adjoint(g)));
    pass.give(0, left - matmul(matrices, matmul(p, left)) + right - matmul(right, matmul(p, matrices)) -
                     matmul(adjoint(p), matmul(g, adjoint(p))));
  });
}

}  // namespace strida::ops::gradients

// The rules of linear algebra. Each finishes the step of its operation, whose first input is the matrices `a`.
//
// The vectors of equal eigenvalues or singular values have no derivative, so a gradient that reaches them is not
// finite.
#pragma once

#include "engine/tracing.hpp"
#include "strida/array.hpp"
#include "strida/linalg.hpp"

namespace strida::ops::gradients {

/// The second input is the right-hand sides.
Array record_solution(tracing::Step& step, const Array& x, const Array& a);
Array record_inverse(tracing::Step& step, const Array& inverse);
Array record_determinant(tracing::Step& step, const Array& determinant, const Array& a);
Array record_log_determinant(tracing::Step& step, const Array& logarithm, const Array& a);
/// The gradient is in the lower triangle, which is all that was read.
Array record_cholesky(tracing::Step& step, const Array& lower);

// These need the vectors, even if the caller does not. Columns beyond those of a reduced decomposition are arbitrary,
// and a gradient that reaches them is an error.

linalg::QrResult record_qr(tracing::Step& step, const linalg::QrResult& parts, const Array& a);
/// The input is symmetric.
linalg::EigResult record_eigh(tracing::Step& step, const linalg::EigResult& parts);
/// The input has no more columns than rows.
linalg::SvdResult record_svd(tracing::Step& step, const linalg::SvdResult& parts);

/// `inverse`, with the derivatives of the pseudo-inverse among matrices of the rank of `a`. Unlike those of singular
/// vectors, they exist where singular values are equal.
Array as_pseudo_inverse_of(const Array& a, const Array& inverse);

}  // namespace strida::ops::gradients
